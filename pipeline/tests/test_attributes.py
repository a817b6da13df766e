"""Attributes for verification tools, which name the parameters of the module that they precede."""

import gzip

from leakline.netlist.stages import Elaborate
from leakline.stages import yosys
from leakline.stages.base import Workspace
from leakline.stages.sources import Design, Sources
from leakline.store import Store

RTL = """\
(* fv_prop = "a=b", fv_order=d, keep_hierarchy = 1'b1 *) // For fullVerif.
(* matchi_shares = 2 * d *)
module it #(parameter d = 2) (input [d-1:0] a, output reg q);
  (* fv_count = d *) wire t = ^a;
  always @(*) q = t;
endmodule
"""


def test_only_the_values_that_slang_refuses_change(tmp_path):
    (tmp_path / "it.sv").write_text(RTL)
    assert yosys._settle_attributes(tmp_path / "it.sv")
    expected = RTL.replace("order=d", "order=1").replace("= 2 * d ", "=1      ")
    assert (tmp_path / "it.sv").read_text() == expected


def test_yosys_makes_gates_of_it(tmp_path):
    store = Store(tmp_path / "store")
    tree = store.add_files({"repo/it.sv": RTL.encode()})
    design = Design(Sources(tree, (("repo/it.sv", "systemVerilogSource"),), (), ()), "it", ())
    with store.scratch() as folder:
        cells = Elaborate(design, "rtl", None).run(Workspace(store, folder))
    assert b"$reduce_xor" in gzip.decompress((store.path(cells) / "cells.json.gz").read_bytes())
