"""``leakline traces`` on one waveform: formats, sampling and bad input."""

import csv
import gzip
import os
import random
import threading
import zlib

import pytest
from pipeline_support import CASES
from waveform_support import DECLARATIONS, WAVEFORMS, refusal, traces, write_operations

from leakline.errors import InputError
from leakline.waveforms.fst import FstDecoder
from leakline.waveforms.stream import Stream

COUNTER = WAVEFORMS / "counter.vcd"
TEXT, FST = COUNTER.read_bytes(), (WAVEFORMS / "counter.fst").read_bytes()
PACKED_FST = (WAVEFORMS / "counter-packed.fst").read_bytes()
# Before the first edge `wide` toggles 3 bits. In each cycle the clock toggles twice.
BY_CYCLE = [3, 2 + 1, 2 + 2 + 37, 2 + 1, 2 + 3]

FORMATS = {
    "vcd": TEXT,
    "bom-and-crlf": b"\xef\xbb\xbf" + TEXT.replace(b"\n", b"\r\n"),
    "gzip": gzip.compress(TEXT),
    "gzip-in-members": gzip.compress(TEXT[:400]) + gzip.compress(TEXT[400:]) + bytes(9),
    "fst": FST,
    "packed-fst": PACKED_FST,
    "gzipped-fst": gzip.compress(FST),
}


@pytest.fixture
def file(tmp_path):
    return tmp_path / "my wavé.dump"


def test_the_waveforms_of_many_simulators_give_their_known_toggles():
    folder = CASES / "waveforms"
    if not folder.is_dir():
        pytest.skip("there is no ../shared/cases/waveforms beside the repository")
    rows = csv.DictReader((folder / "expected.tsv").read_text().splitlines(), delimiter="\t")
    expected = {row["file"]: int(row["toggles"]) for row in rows}
    assert expected
    found = {name: traces(folder / name, "--json").json for name in expected}
    assert {name: each["toggles"] for name, each in found.items()} == expected
    assert {name: sum(each["trace"]) for name, each in found.items()} == expected


@pytest.mark.parametrize("name", FORMATS)
def test_every_format_gives_the_same_trace_whatever_its_name(file, name):
    file.write_bytes(FORMATS[name])
    outcome = traces(file, "--clock", "clk", "--json")
    assert (outcome.status, outcome.err) == (0, "")
    assert outcome.json == {
        "signals": 3,
        "samples": 5,
        "toggles": sum(BY_CYCLE),
        "toggles_outside": 0,
        "unknown_bits": 4,
        "traces": 1,
        "clock": "tb.clk",
        "trigger": None,
        "warnings": [],
        "trace": BY_CYCLE,
    }


@pytest.mark.parametrize("name", ["vcd", "fst"])
def test_a_waveform_may_come_through_a_pipe(file, name):
    os.mkfifo(file)
    writer = threading.Thread(target=file.write_bytes, args=[FORMATS[name]], daemon=True)
    writer.start()
    assert traces(file, "--json").json["toggles"] == sum(BY_CYCLE)


def test_a_gzip_stream_longer_than_a_chunk_is_read_whole(file):
    write_operations(file, [[(255, 0), (0, 0)]] * 10_000)
    plain = traces(file, "--json").json
    file.write_bytes(gzip.compress(file.read_bytes()))
    assert plain["toggles"] == 10_000 * (16 + 4 + 2)
    assert traces(file, "--json").json == plain


def test_without_a_clock_a_sample_is_a_time_step():
    assert traces(COUNTER).out.splitlines() == [
        "Signals       3",
        "Samples       10, one for each time step",
        "Toggles       55",
        "Unknown bits  4",
    ]


@pytest.mark.parametrize("scope", ["dut.count", "tb.dut.count", "/tb/dut/count", "*.count"])
def test_a_scope_may_leave_out_the_clock(scope):
    found = traces(COUNTER, "--clock", "dut.clk_i", "--scope", scope, "--json").json
    assert (found["signals"], found["toggles"], found["trace"]) == (1, 7, [0, 1, 2, 1, 3])


def test_hamming_weight():
    found = traces(COUNTER, "--clock", "clk", "--weight", "--json").json
    assert (found["trace"], found["toggles"]) == ([3, 4, 41, 42, 41], sum(BY_CYCLE))


def test_of_two_clocks_with_one_name_the_outer_is_meant_and_equals_are_refused(file):
    def scope(name, code, inner=""):
        return f"$scope module {name} $end {inner} $var wire 1 {code} clk $end $upscope $end\n"

    file.write_text(scope("tb", "!", scope("dut", "%")) + "$enddefinitions $end\n#0\n1!\n")
    assert traces(file, "--clock", "clk", "--json").json["clock"] == "tb.clk"
    file.write_text(scope("a", "!") + scope("b", "%") + "$enddefinitions $end\n")
    assert refusal(file, "--clock", "clk").endswith("Give the path of the clock: a.clk, b.clk.")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--clock clck", ' has no signal "clck" to be the clock.\nDid you mean "tb.clk"?'),
        ("--trigger strat", ' has no signal "strat" to be the trigger.\nDid you mean "tb.start"?'),
        ("--scope tb.dot", ' has no scope "tb.dot".\nDid you mean "tb.dut"?'),
        ("--scope inner", ' has no scope "inner".\nDid you mean "tb.dut.inner"?'),
        ("--clock a", ": the clock must be one bit, and tb.dut.a has 8."),
        ("--clock clk --trigger clk", ": tb.clk cannot be both the clock and the trigger."),
        ("--trigger start", ": the trigger tb.start never rises."),
    ],
)
def test_a_wrong_name_gets_its_cause_and_the_nearest(file, options, message):
    assert refusal(write_operations(file, []), *options.split()) == f"{file}{message}"


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", ":1: is empty, so it is cut short or not a waveform."),
        (b"\n\nmodule top;\n", ":3: is not a VCD, a gzipped VCD or an FST: expected a declaration"),
        (b"\x7fELF\0\1", ":1: is not a VCD"),
        (gzip.compress(b"\nhello\n"), ":2: is not a VCD"),
        (DECLARATIONS[:50].encode(), ":3: ends before $enddefinitions"),
        (f"{DECLARATIONS}#0\n1?\n#1\n".encode(), ':13: no variable has the identifier "?".'),
        (b"GHDLwave\n", " is a GHW file. Run GHDL with --vcd or --fst."),
        (gzip.compress(TEXT)[:-8] + bytes(8), " cannot be read as gzip: it is damaged"),
        (FST[:400], " cannot be read as FST: it is cut short before the names of its signals"),
    ],
    ids=range(9),
)
def test_what_is_not_a_waveform_gets_its_cause_and_line(file, content, message):
    file.write_bytes(content)
    assert refusal(file).startswith(f"{file}{message}")


def test_a_missing_file_is_bad_input(file):
    assert refusal(file) == f"{file}: there is no such file."


def test_a_file_cut_in_mid_line_is_read_as_far_as_it_goes(file):
    file.write_bytes(text := TEXT[: TEXT.index(b"1111")] + b"11")
    outcome, line = traces(file, "--clock", "clk", "--json"), text.count(b"\n") + 1
    warning = f"{file}:{line}: ends in mid-line as if cut short, and was read as far as it goes."
    assert (outcome.status, outcome.err) == (0, f"warning: {warning}\n")
    assert (outcome.json["trace"], outcome.json["warnings"]) == ([3, 3, 4], [warning])


def test_a_gzip_stream_cut_anywhere_gives_all_that_it_holds(file):
    packed, compared = gzip.compress(TEXT), 0
    for length in range(2, len(packed), 7):
        text = zlib.decompressobj(wbits=31).decompress(packed[:length])
        file.write_bytes(packed[:length])
        outcome = traces(file, "--json")
        assert "cut short" in outcome.err
        if b"$enddefinitions $end" in text:
            file.write_bytes(text)
            assert outcome.json["trace"] == traces(file, "--json").json["trace"]
            compared += 1
    assert compared > 5


def test_time_that_runs_backwards_is_a_warning(file):
    file.write_text(f"{DECLARATIONS}#0\nb0 a\n#20\nb1 a\n#10\nb111 a\n")
    outcome = traces(file, "--json")
    assert (outcome.status, outcome.json["trace"]) == (0, [0, 1, 2])
    assert outcome.err.startswith(f"warning: {file}:16: time runs backwards, from 20 to 10.")


def test_a_clock_that_never_rises_is_a_warning(file):
    outcome = traces(write_operations(file, []), "--clock", "clk")
    assert (outcome.status, outcome.err) == (0, f"warning: {file}: the clock tb.clk never rises.\n")


def test_an_unfinished_fst_is_read_with_its_hier_file(file):
    """It lacks the last two blocks, which hold the widths and the names."""
    changes_end = 330 + 1 + int.from_bytes(FST[331:339], "big")
    file.write_bytes(FST[:changes_end])
    variables = [(16, b"clk", 1), (3, b"level", 8), (5, b"count", 4), (16, b"wide", 40)]
    file.with_name(f"{file.name}.hier").write_bytes(
        b"".join(bytes([kind, 0, *name, 0, width, 0]) for kind, name, width in variables)
    )
    outcome = traces(file, "--clock", "clk", "--json")
    assert outcome.json["trace"] == BY_CYCLE
    assert outcome.err == f"warning: {file}: is cut short, and was read as far as it goes.\n"


def test_damaged_fst_is_read_or_refused_and_neither_crashes_nor_hangs(file):
    dice, refused = random.Random(1), 0
    with FstDecoder() as decoder:
        for _ in range(60):
            content = bytearray(FST)
            at = dice.randrange(330, len(FST))
            content[at : at + dice.choice([1, 1, 8])] = dice.choice(
                [dice.randbytes(1), bytes(8), b"\xff" * 8, b"\x7f"]
            )
            file.write_bytes(content)
            try:
                with Stream(file, decoder) as stream:
                    while stream.read(1 << 16):
                        pass
            except InputError:
                refused += 1
        with Stream(WAVEFORMS / "counter.fst", decoder) as stream:
            assert b"$enddefinitions" in stream.read(1 << 16)
    assert refused > 20
