"""Manifests as people save and type them: the same meaning, or a message that names the cause."""

import codecs
import unicodedata

import pytest
from pipeline_support import ADDER, problem

from leakline import manifest
from leakline.comparison.definition import define
from leakline.errors import InputError
from leakline.project.marks import unmarked
from leakline.sim.values import Layout

# ruff: noqa: RUF001

NBSP = "\u00a0"
COMMENTED = "# Müller’s adder\n" + ADDER


@pytest.fixture
def read(tmp_path):
    def read(content, name="leakline.yml"):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        [variant] = manifest.load(tmp_path, tmp_path).variants.values()
        if isinstance(variant, InputError):
            raise variant
        return variant.spec

    return read


def with_test(keys):
    return ADDER.replace("traces: 2000", keys)


SAME = {
    "bom": COMMENTED.encode("utf-8-sig"),
    "crlf": COMMENTED.replace("\n", "\r\n"),
    "cr": COMMENTED.replace("\n", "\r"),
    "notepad": COMMENTED.replace("\n", "\r\n").encode("utf-16"),
    "utf-16-be": codecs.BOM_UTF16_BE + COMMENTED.encode("utf-16-be"),
    "utf-16-le with no mark": COMMENTED.encode("utf-16-le"),
    "utf-16-be with no mark": COMMENTED.encode("utf-16-be"),
    "utf-32": COMMENTED.encode("utf-32"),
    "windows-1252 comment": COMMENTED.encode("cp1252"),
    "shift-jis comment": f"# 加算器\n{ADDER}".encode("shift_jis"),
    "tabs after colons": ADDER.replace(": ", ":\t").replace("- ", "-\t"),
    "tabs at ends": ADDER.replace("\n", "\t\n\t\n\t# note\n") + "\t",
    "non-breaking spaces": ADDER.replace(" ", NBSP),
    "zero-width spaces": ADDER.replace("top: adder", "\u200btop: adder\u200b"),
    "curly quotes": ADDER.replace("adder", "“adder”").replace("clk", "‘clk’"),
    "markers": f"%YAML 1.2\n---\n{ADDER}...\n",
    "a marker at the end": f"---\n{ADDER}---\n",
}


@pytest.mark.parametrize("name", SAME)
def test_a_file_means_the_same_however_it_was_saved(read, tmp_path, name):
    expected = read(ADDER)
    assert read(SAME[name]) == expected
    (tmp_path / "part").mkdir()
    (tmp_path / "leakline.yml").rename(tmp_path / "part/leakline.yaml")
    assert read("project: all\nimports: ['.\\part']", "leakline.yaml") == expected


def test_quoted_text_keeps_its_tabs_and_spaces(read):
    reason = f"a\tb{NBSP}“c”, ok"
    assert (
        read(f"{ADDER}    waivers: [{{signal: q, reason: '{reason}'}}]").waivers[0].reason == reason
    )


@pytest.mark.parametrize(
    "text", ["1e6", "1E+6", "1_000_000", "1,000,000", "1 000 000", "1'000'000", "0xF4240"]
)
def test_a_count_in_either_style(read, text):
    block = (
        ADDER[: ADDER.index("first:")] + f"first:\n        fixed: {{a: 0}}\n        traces: {text}"
    )
    for written in (with_test(f"traces: {text}"), block):
        assert read(written).leakage["first"].traces == 1_000_000


@pytest.mark.parametrize(
    ("text", "literal"),
    [
        ("8’hff", "8'hff"),
        ("8'h ff", "8'hff"),
        ("“12”", '"12"'),
        ("“fast”", '"fast"'),
        ("+5", "5"),
        ("−5", "-5"),
        ("0o17", "15"),
        ("0xDE AD", "57005"),
        ("'1,000'", '"1,000"'),
        ("1.hex", '"1.hex"'),
    ],
)
def test_a_parameter_is_a_string_only_if_one_is_meant(read, text, literal):
    assert read(f"{ADDER}    parameters: {{P: {text}}}").parameters == {"P": literal}


REFUSED = [
    (ADDER.replace("    top", "\ttop"), 5, "Indent with spaces, not tabs"),
    (ADDER.replace("blocks", "blöcks").encode("latin-1"), 4, "Save the file as UTF-8"),
    (ADDER + "\x1a", 18, "the character U+001A"),
    (ADDER.replace("top", "t\u200bop"), 5, "U+200B zero width space"),
    (ADDER + "    top: other\n", 18, '"top" is given twice; first on line 5'),
    (f"{ADDER}---\n{ADDER}", 19, "a second YAML document"),
    (f"```yaml\n{ADDER}```", 1, "Remove the ``` lines"),
    (f"<<<<<<< HEAD\n{ADDER}", 2, "a merge that was not finished"),
    (ADDER.replace("blocks.sv", '"rtl\\dom.sv"'), 4, "Write a path with /"),
    (ADDER.replace("{q: q}", "{q: q[7:0]}"), 13, "text with brackets needs quotes"),
    (with_test("traces: 100.000"), 17, "For thousands, write 100_000"),
    (with_test("traces: 10,00"), 17, "got '10,00'"),
    (with_test("noise: 0,5"), 17, 'expected a number, got "0,5"'),
    (with_test("order:2"), 17, 'needs a colon and a space: "order: 2"'),
    (with_test("order = 2"), 17, 'needs a colon and a space: "order: 2"'),
    (with_test("back_to_back"), 17, '"back_to_back" needs a value'),
    (with_test("scope: a, b"), 17, "put a list in [ ]"),
    (with_test("exclude: {cycles: 3,5}"), 17, "got '3,5'"),
    (ADDER.replace("{a: 0}", "{a: [1,000]}"), 17, "1,000 is two items"),
    (ADDER + "    parameters: {P: 1,000}", 18, "expected a number such as 100_000"),
    (ADDER + "    parameters: {P: 8'hxx}", 18, "expected a number such as 100_000"),
    (ADDER.replace("set: {a: a, b: b}", "write: {KEY: a, GO: }"), 11, '"GO" needs a value'),
    (ADDER.replace("set: {a: a, b: b}", "send: {a: a, b: , valid: v}"), 11, '"b" needs a value'),
    (ADDER.replace("set: {a: a, b: b}", "wait: {a: 1, done: }"), 11, '"done" needs a value'),
    (ADDER + "    waivers: [{signal: q, reason: }]", 18, 'needs "reason" in waivers[0].'),
]


@pytest.mark.parametrize(("content", "line", "words"), REFUSED, ids=[it[2] for it in REFUSED])
def test_what_is_in_doubt_is_refused_with_its_cause(read, content, line, words):
    with pytest.raises(InputError, match=f"^leakline.yml:{line}: ") as raised:
        read(content)
    assert words in str(raised.value)


def test_names_alone_still_choose_variants_and_null_still_removes_a_key(load):
    other = ADDER + "  twin: {extends: sum, leakage: {first: {traces: , order: 2}}}"
    chosen = "{manifest: other.yml, variants: {sum: {top: it}, twin}}"
    variants = load(f"project: all\nimports: [{chosen}]", other=other).variants
    assert variants["twin"].spec.leakage["first"].traces == 100_000


def parsed(read, size, text):
    """The value, and how the gate sees it."""
    written = ADDER.replace("a: {bits: 8}", f"a: {{{size}}}")
    spec = read(written.replace("- {a: 1, b: 2, q: 3}", f"- a: {text}"))
    [slot] = Layout.of(spec.values, ["a"], in_memory=False).slots
    return slot.decode(slot.parse(spec.vectors[0]["a"], ())), define(spec, "adder", {})


@pytest.mark.parametrize(
    "text",
    [
        *("0x001BFF", "0X001bff", "00 1B FF", "00:1b:ff", "00-1B-FF", "00_1b_ff", f"001b{NBSP}ff"),
        *("0x00, 0x1b, 0xff", "\\x00\\x1b\\xff", "24'h001b_ff", "24'h1bff", "24’h001bff"),
    ],
)
def test_bytes_in_any_spelling(read, text):
    assert parsed(read, "bytes: 3", text) == (b"\0\x1b\xff", parsed(read, "bytes: 3", "001bff")[1])


@pytest.mark.parametrize(
    "text", ["0x1BFF", "0x1b ff", "0x1b:ff", "16'h1b_ff", "16'd7167", "13'b1101111111111", "07167"]
)
def test_bits_in_any_spelling(read, text):
    assert parsed(read, "bits: 16", text) == (0x1BFF, parsed(read, "bits: 16", "7167")[1])


@pytest.mark.parametrize(
    ("size", "text", "words"),
    [
        ("bytes: 2", "001", "Expected 4 hex digits, not 3"),
        ("bytes: 1", "0x1 0x2", "Expected 2 hex digits"),
        ("bytes: 2", "8'h1", "Expected 4 hex digits"),
        ("bits: 16", "4'hff", "Expected an integer of 16 bits"),
        ("bits: 32", "100,200", "Expected an integer of 32 bits"),
    ],
)
def test_a_value_in_doubt_is_refused(read, size, text, words):
    with pytest.raises(InputError, match=words):
        parsed(read, size, text)


def test_a_padded_number_stays_decimal_and_gets_a_note(project):
    text = ADDER.replace("{a: 1, b: 2, q: 3}", "{a: 00000011, b: 002, q: 13}")
    variant = project.evaluate(text, skip=["ppa", "leakage"]).variants["sum"]
    assert (variant.problems, variant.notes) == (
        [],
        ['The value 00000011 of "a" is taken as decimal. If it is not, write 0b00000011.'],
    )


def test_a_define_of_no_is_refused_only_where_it_would_count_as_yes(project):
    project.write("more.sv", "`ifndef MASKED\n`endif\n")
    text = ADDER.replace("[blocks.sv]", "[blocks.sv, more.sv]")
    project.write("leakline.yml", text + '    defines: {MODE: off, MASKED: "no"}')
    assert project.build().design.sources.defines == (("MODE", "off"), ("MASKED", "no"))
    kind, message = problem(project.evaluate(text + "    defines: {MASKED: no}").variants["sum"])
    assert kind == "input"
    assert message.startswith('leakline.yml:18: variant "sum" defines MASKED as no, which its `if')


@pytest.mark.parametrize(("stored", "written"), [("NFC", "NFD"), ("NFD", "NFC")])
def test_a_path_is_found_as_another_system_spells_it(load, tmp_path, stored, written):
    file = tmp_path / unicodedata.normalize(stored, "mes modèles/clé.sv")
    file.parent.mkdir()
    file.touch()
    loaded = load(ADDER)
    node, path = loaded.variants["sum"].find("sources"), loaded.repository.path
    assert path(node, unicodedata.normalize(written, "mes modèles\\clé.sv")) == file
    with pytest.raises(InputError, match="outside the repository"):
        path(node, "..\\")
    with pytest.raises(InputError, match='Did you mean "mes mod'):
        path(node, "Mes Modeles/clé.sv")
    with pytest.raises(InputError, match="starts an escape"):
        path(node, "rtl\new.sv")


def test_a_manifest_that_notepad_renamed_is_named(read):
    with pytest.raises(InputError, match=r'Did you mean "leakline\.yml\.txt"'):
        read(ADDER, "leakline.yml.txt")


TOP = """\
`include "defs.svh"
module adder (input clk, rst_n, input [7:0] a, b, output logic [7:0] q);
  logic [7:0] rom [1];
  initial $readmemh("clé.hex", rom);
  always_ff @(posedge clk) q <= rst_n ? `ADD(a, b) ^ rom[0] ^ 8'h5a : '0;
endmodule
"""


def test_a_design_from_windows_in_folders_from_macos(project):
    folder = unicodedata.normalize("NFD", "mes modèles (v2)")
    for name, text, encoding in (
        (f"{folder}/$top 1.sv", TOP, "utf-8-sig"),
        (f"{folder}/clé.hex", "5a\n", "utf-16"),
        (f"{folder}/réf.py", "def add(a, b):\n    return (a + b) % 256\n", "utf-8-sig"),
        ("en têtes/defs.svh", "`define ADD(x, y) \\\n  (x + y)\n", "utf-16"),
    ):
        (project.folder / name).parent.mkdir(exist_ok=True)
        (project.folder / name).write_text(text, encoding=encoding, newline="\r\n")
    text = ADDER.replace("blocks.sv", "mes modèles (v2)\\$top 1.sv")
    text += "    include: en têtes\n    reference: mes modèles (v2)\\réf.py:add\n"
    variant = project.evaluate(text).variants["sum"]
    assert (variant.status, variant.problems) == ("pass", [])
    assert variant.leakage[0].sources[0].file == f"{folder}/$top 1.sv"
    on_a_drive = project.evaluate(ADDER.replace("blocks.sv", "C:\\rtl\\a.sv")).variants["sum"]
    assert "has a drive" in on_a_drive.problems[0].message


@pytest.mark.parametrize(
    ("content", "plain"),
    [
        (bytes(range(255, 239, -1)), None),
        (b"\xfe\xff\0\x41\0\x01\0\x02", None),
        (codecs.BOM_UTF8 + bytes(range(13)), None),
        ("// clé\r\n5a\r\n".encode("utf-16"), "// clé\r\n5a\r\n".encode()),
        (codecs.BOM_UTF8 + b"// cl\xe9\n5a", b"// cl\xe9\n5a"),
    ],
)
def test_a_binary_table_that_begins_like_a_mark_is_left_alone(tmp_path, content, plain):
    (tmp_path / "table.dat").write_bytes(content)
    assert unmarked(tmp_path / "table.dat", 100) == plain
