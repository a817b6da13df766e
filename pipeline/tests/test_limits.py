"""A small submission may not cost the caller's own process much time or memory."""

import itertools
import os
import random
import struct

import pytest
import yaml
from pipeline_support import ADDER

from leakline import evaluate, manifest
from leakline.comparison.definition import define
from leakline.errors import InputError
from leakline.evaluation import plan
from leakline.evaluation.quota import Quota
from leakline.manifest import document, overrides
from leakline.manifest.budget import Budget, OversizeError
from leakline.manifest.schema import Window
from leakline.manifest.steps import Step
from leakline.meter import Meter
from leakline.project import checkout
from leakline.project.gather import Gatherer
from leakline.project.tables import without_comments
from leakline.result import Result
from leakline.sim import elf, steps
from leakline.sim.wiring import Port, Wiring
from leakline.store import Store

PORTS = [Port("a", "input", 8, 0), Port("wide", "input", 4096, 0)]


@pytest.fixture
def variant(load):
    def variant(**keys):
        it = {"sources": ["a.v"], "top": "a", "drive": {"steps": [{"cycles": 1}]}, **keys}
        return load(yaml.safe_dump({"project": "p", "variants": {"it": it}})).variants["it"]

    return variant


def doubling(seed, times):
    lines = (f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(times))
    return f"a0: &a0 {seed}\n" + "".join(lines)


def heirs(count, parent):
    return "".join(f"  v{n}: {{extends: {parent(n)}}}\n" for n in range(count))


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("#" * (4 << 20) + "\n", "larger than 4 MiB"),
        ("[" * 100_000, "nested more than 64 deep"),
        ("- " * 100_000, "nested more than 64 deep"),
        ("a: &a [*a]", "nested over 64 deep"),
        (doubling("x", 40), "more than 200,000 entries"),
        (doubling("x" * 50_000, 12), "32 MiB of text"),
        (ADDER + heirs(1000, lambda n: "sum"), "more than 1,000 variants"),
        (ADDER + heirs(40, lambda n: f"v{n + 1}"), "more than 32 extends"),
        (ADDER + f"    reference: {'x' * 50_000}\n" + heirs(900, lambda n: "sum"), "grow past"),
    ],
    ids=lambda value: value[:24],
)
def test_an_oversize_manifest_is_refused(load, text, words):
    with pytest.raises(OversizeError, match=words):
        load(text)


def test_parsing_stops_at_the_limit(tmp_path):
    (tmp_path / "m.yml").write_text("- x\n" * 100_000)
    budget = Budget(written=199_990)
    with pytest.raises(OversizeError, match=r"m\.yml:1\d: more than 200,000 entries"):
        document.read(tmp_path / "m.yml", tmp_path, budget)


def test_a_file_is_read_once_however_often_it_is_imported(load, monkeypatch):
    def importer(n):
        entries = [{"manifest": f"m{n}.yml", "variants": []}] * 2 + [f"m{n}.yml"]
        return yaml.safe_dump({"project": "p", "imports": entries})

    reads, read = [], document.read
    monkeypatch.setattr(document, "read", lambda *given: reads.append(given) or read(*given))
    chain = {f"m{n}": importer(n + 1) for n in range(40)}
    assert list(load(importer(0), **chain | {"m25": ADDER}).variants) == ["sum"]
    assert len(reads) == 27
    with pytest.raises(OversizeError, match="32 imports in a chain"):
        load(importer(0), **chain)


def test_a_sweep_may_not_multiply_a_large_variant(load):
    loaded = load(ADDER + f"    reference: {'x' * 200_000}\n")
    with pytest.raises(OversizeError, match="a sweep make the manifest grow"):
        overrides.swept(loaded, ["sum"], {"W": [str(n) for n in range(256)]})


def test_a_pipe_is_no_manifest(tmp_path):
    os.mkfifo(tmp_path / "leakline.yml")
    with pytest.raises(InputError, match="not a regular file"):
        manifest.load(tmp_path, tmp_path)


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        (
            {"drive": {"steps": [{"repeat": 10**6, "steps": [{"repeat": 10**6, "steps": []}]}]}},
            "1,000,000,000,000 steps once every repeat is unrolled, and the limit is 1,048,576",
        ),
        ({"values": {f"v{n}": {"bits": 1} for n in range(1001)}}, "1,001 values"),
        ({"values": {"a": {"bits": 1 << 20}}, "drive": {"warmup": 1000}}, "bits of values"),
        ({"values": {"a": {"bits": 1 << 20}}, "vectors": [{"a": 0}] * 200}, "bytes of vectors"),
        ({"leakage": {f"t{n}": {"fixed": {"a": 0}} for n in range(257)}}, "257 tests"),
        ({"leakage": {"t": {"fixed": {"a": [0] * 1001}}}}, "1,001 fixed values"),
    ],
)
def test_a_variant_with_too_much_is_refused_with_its_line(variant, keys, words):
    with pytest.raises(InputError, match=rf'^leakline.yml:\d+: variant "it" has .*{words}'):
        raise variant(**keys)


def compiled(variant, step, meter=None):
    values = {"x": {"bits": 1 << 20}, "w": {"bits": 4096}}
    spec = variant(values=values, drive={"steps": [step]}).spec
    return steps.compile_block(spec, Wiring("a", PORTS, spec.drive), meter)


@pytest.mark.parametrize(
    "step",
    [
        {"repeat": 100, "steps": [{"set": {"wide": "w"}}]},
        {"together": [[{"repeat": 2000, "steps": [{"set": {"wide[i]": 0}}]}]] * 2},
    ],
)
def test_compiling_steps_is_metered(variant, step, monkeypatch):
    monkeypatch.setattr(steps, "_MOST_WORK", 500_000 if "together" in step else 300_000)
    with pytest.raises(InputError, match="too many bits, or take too many actions"):
        compiled(variant, step)


def test_a_run_shares_one_meter_and_a_byte_costs_a_byte(variant):
    step, meter = {"repeat": 1000, "steps": [{"set": {"a": "x[i]"}}]}, Meter(400_000, "spent")
    compiled(variant, step, meter)
    with pytest.raises(InputError, match="spent"):
        compiled(variant, step, meter)


def test_nested_branches_are_visited_once(monkeypatch):
    step, calls, real = {"mark": "from"}, [], plan._stays_open
    for _ in range(12):
        step = {"together": [[step]]}
    monkeypatch.setattr(plan, "_stays_open", lambda *given: calls.append(1) or real(*given))
    window = Window.model_validate({"from": "from", "to": "to"})
    assert plan._stays_open(window, [Step.model_validate(step)]) == (True, True)
    assert len(calls) == 13


def test_overlapping_slices_are_found_without_trying_every_pair(variant):
    chance = random.Random(1)
    for _ in range(40):
        spans = {(low, low + chance.randrange(4)) for low in chance.sample(range(24), 4)}
        tie = {f"a[{high}:{low}]": 0 for low, high in spans}
        overlap = any(a <= d and c <= b for (a, b), (c, d) in itertools.combinations(spans, 2))
        assert isinstance(define(variant(drive={"tie": tie}).spec)["drive"]["tie"], list) == overlap


@pytest.mark.parametrize(
    ("traces", "words"),
    [
        ("1e9", r"leakline.yml:17: .* 1,000,000,000 traces .* 100,000,000.\n.*--max-traces"),
        ("1e8", r"300,000,000 traces in all.*\n.*--max-run-traces"),
    ],
)
def test_traces_are_checked_before_a_cluster_is_used(load, tmp_path, traces, words):
    load(ADDER.replace("2000", traces).replace("{a: 0}", "{a: [0, 1, 2]}"))
    with pytest.raises(InputError, match=words):
        evaluate(tmp_path, None, root=tmp_path, quota=Quota(10**8, 2 * 10**8))


def test_a_result_too_large_to_store_is_refused():
    result = Result(project="p", seed=1, tools={}, variants={})
    Quota(1, 1).check_result(result)
    with pytest.raises(InputError, match="cannot be stored"):
        Quota(1, 1, result_bytes=10).check_result(result)


def test_what_is_never_closed_is_searched_once():
    """Each of these took time that grew with the square of its length: hours at this one."""
    for text in (b"/* " * 10**6, b'"' + b'\\"' * 10**6):
        assert without_comments(text) == text
    assert without_comments(b'a/*b*/"//"/* c // d\ne') == b'a "//"/* c  \ne'
    core = b"x" * 10**6 + b"\n" * 10**6 + b"- a.hex: {copyto: b}\n - c.v: {file_type: user}"
    assert list(checkout._copied(core)) == ["a.hex"]


def follow(load, tmp_path):
    loaded = load(ADDER)
    files = checkout.Checkout(loaded.variants["sum"], loaded.repository, None)
    name = f"{files.roots[-1]}/a.v"
    gatherer = Gatherer(loaded.variants["sum"], files, None, None)
    return gatherer._follow_includes({name: files.find(name)}, [])


def test_includes_may_cycle_and_may_not_multiply(load, tmp_path, monkeypatch):
    monkeypatch.setattr(checkout, "_MOST_WORK", 50_000)
    (tmp_path / "a.v").write_text('`include "a.v"\n`include "l/a.v"\n`include "r/a.v"\n')
    assert len(follow(load, tmp_path)) == 1
    for name in "lr":
        (tmp_path / name).symlink_to(".")
    with pytest.raises(InputError, match="includes that multiply"):
        follow(load, tmp_path)


@pytest.mark.parametrize(("size", "words"), [(65 << 20, "than 64 MiB"), (3 << 30, "over 2 GiB")])
def test_a_huge_source_is_not_read(load, tmp_path, size, words):
    with (tmp_path / "a.v").open("wb") as file:
        file.truncate(size)
    with pytest.raises(InputError, match=words):
        follow(load, tmp_path)


def test_an_elf_file_that_claims_gigabytes_is_refused(tmp_path):
    header = b"\x7fELF\1\1\1" + bytes(9)
    header += struct.pack("<HHIIIIIHHHHHH", 2, 243, 1, 0, 52, 0, 0, 52, 32, 1, 40, 0, 0)
    store = Store(tmp_path)

    def read(size):
        segment = struct.pack("<8I", 1, 0, 0, 0, size, size, 5, 4)
        return elf.Image.read(store, store.add_files({elf.ELF: header + segment}))

    assert read(4).segments == ((0, b"\x7fELF"),)
    with pytest.raises(InputError, match="too large segments"):
        read(0xFFFFFFFF)
