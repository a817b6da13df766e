"""Results with every cost, concluded from made-up measurements of a real manifest."""

import tempfile
from pathlib import Path

import yaml

from leakline import manifest
from leakline.evaluation import run
from leakline.evaluation.variant import Findings
from leakline.performance.results import PerformanceResult, Region
from leakline.ppa.fpga.results import FpgaResult
from leakline.ppa.power.results import ModulePower, PowerResult
from leakline.ppa.results import AreaResult, BlackBox, ModuleArea, ViewResult
from leakline.ppa.timing.results import PathStep, TimingResult
from leakline.result import Result

SIZES = {"": 100, "u_cpu": 200, "u_cpu.u_alu": 300, "u_cpu.u_regs": 400}
"""Each module's own µm². It draws 1 µW for each at 100 MHz, and 0.1 µW of static power."""
VIEWS = {"fast": {"mhz": 100}, "slow": {"mhz": 250, "liberty": "slow.lib"}}
FILES = dict.fromkeys(("a.lib", "slow.lib", "a.sdc", "b.sdc"), "as it was")


def area(sizes=SIZES, boxes=(), left_out=0, top="top"):
    def module(path):
        inside = (size for other, size in sizes.items() if f"{other}.".startswith(f"{path}."))
        total = sum(inside if path else sizes.values())
        return ModuleArea(
            path=f"{top}.{path}" if path else top,
            module=path.rpartition(".")[2].removeprefix("u_") or top,
            parent=f"{top}.{path}".rpartition(".")[0] if path else None,
            area_um2=total,
            cells=total // 2,
            flip_flops=total // 50,
        )

    return AreaResult(
        library="Cells45",
        gate_um2=0.8,
        storage_um2=250,
        modules=list(map(module, sizes)),
        modules_left_out=left_out,
        black_boxes=[
            BlackBox(path=f"{top}.{box}", kind="memory", memory_bits=4096) for box in boxes
        ],
    )


def findings(spec, cycles=200, path_ns=5.0, region="key_schedule", **of_area):
    found = Findings({"cycles": cycles, "code_bytes": 900, "data_bytes": 64}, area(**of_area))
    found.top, found.outputs_checked = "top", 8
    if not spec.ppa.skip_fpga:
        found.fpga = FpgaResult(
            family="Xilinx 7-series", luts=310, flip_flops=21, others={"CARRY4": 8}
        )
    classes = {"load": 30, "alu": 90}
    found.performance = PerformanceResult(
        window=Region(name="window", calls=1, cycles=cycles, instructions=120, classes=classes),
        regions=[Region(name=region, calls=2, cycles=50, instructions=40, classes={"alu": 40})],
    )
    steps = [
        PathStep(
            module="top", cell="DFF_X1", signal="top.a_q", arrival_ns=0.1, file="a.sv", line=3
        ),
        PathStep(module="top.u_cpu", cell="INV_X1", arrival_ns=0.5),
        PathStep(module="top.u_cpu", cell="XOR2_X1", arrival_ns=1.5),
        PathStep(
            module="top", cell="DFF_X1", signal="top.b_q", arrival_ns=path_ns, file="a.sv", line=9
        ),
    ]
    for name, view in spec.ppa.all_views.items():
        mhz = float(view.mhz)
        drawn = [
            ModulePower(
                path=module.path,
                internal_mw=module.area_um2 * 6e-6 * mhz,
                switching_mw=module.area_um2 * 4e-6 * mhz,
                static_mw=module.area_um2 * 1e-4,
            )
            for module in found.area.modules
        ]
        energy = drawn[0].total_mw * cycles / mhz / spec.operations
        power = PowerResult(modules=drawn, energy_nj=energy, traces=16)
        timing = TimingResult(
            slack_ns=1000 / mhz - path_ns,
            critical_path_ns=path_ns,
            max_mhz=1000 / path_ns,
            path=steps,
        )
        found.views.append(
            ViewResult(
                name=name,
                liberty=view.liberty,
                mhz=mhz,
                timing=timing,
                power=None if spec.ppa.skip_power else power,
            )
        )
    return found


def costed(keys=None, *, plain=None, files=None, of_plain=None, **measured):
    """The variant ``it`` with these keys, and with ``plain`` a baseline that has those."""
    shared = {"sources": "a.sv", "top": "top", "drive": {"clock": "clk"}}
    variants = {"it": shared | (keys or {})}
    if plain is not None:
        variants = {"plain": shared | plain, "it": {"baseline": "plain"} | variants["it"]}
    with tempfile.TemporaryDirectory() as folder:
        text = yaml.safe_dump({"project": "p", "variants": variants}, sort_keys=False)
        for name, contents in (FILES | (files or {}) | {"leakline.yml": text}).items():
            Path(folder, name).write_text(contents)
        loaded = manifest.load(Path(folder), Path(folder))
        given = {"it": measured, "plain": of_plain or {}}
        found = {name: findings(it.spec, **given[name]) for name, it in loaded.variants.items()}
        concluded = {name: run._conclude(name, loaded, found, (), None) for name in found}
    return Result(project="p", seed=1, variants=concluded)


def extended(**changes):
    """A processor with one more unit than its baseline, which misses the faster of two clocks."""
    keys = {"ppa": {"views": VIEWS}}
    measured = {"sizes": SIZES | {"u_cpu.u_alu.u_aes": 50}, "cycles": 100, "boxes": ["u_ram.mem"]}
    return costed(keys, plain=keys, of_plain={"boxes": ["u_ram.mem"]}, **measured | changes)
