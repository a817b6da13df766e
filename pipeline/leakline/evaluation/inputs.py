"""The values that a variant gives in its vectors and tests, checked against what it drives."""

import posixpath
from collections.abc import Mapping
from pathlib import Path

from leakline.errors import InputError, Key, suggest
from leakline.manifest import Variant
from leakline.manifest.schema import VariantSpec
from leakline.project.checkout import Checkout
from leakline.references import Function, Reference, Script, built_in
from leakline.sim.program import Program
from leakline.sim.values import Slot
from leakline.stages.check import Vector
from leakline.stages.sources import LIBRARIES
from leakline.store import Store

__all__ = ["parse_values", "reference", "script", "vectors"]


def vectors(spec: VariantSpec, program: Program) -> tuple[Vector, ...]:
    inputs, outputs = program.inputs.by_name, program.outputs.by_name
    found = []
    for index, vector in enumerate(spec.vectors):
        at = ("vectors", index)
        given = parse_values(vector, inputs | outputs, spec, "neither an input nor an output", at)
        if missing := [n for n, slot in inputs.items() if n not in given and not slot.is_mask]:
            raise InputError(f'has a vector that lacks the input "{missing[0]}".', at)
        expected = [(n, outputs[n].decode(value)) for n, value in given.items() if n in outputs]
        if not expected:
            raise InputError("has a vector with no output, so it checks nothing.", at)
        found.append(
            Vector(tuple((n, v) for n, v in given.items() if n in inputs), tuple(expected))
        )
    return tuple(found)


def reference(
    variant: Variant, program: Program, checkout: Checkout, store: Store
) -> Reference | None:
    text, outputs = variant.spec.reference, program.outputs.slots
    if text is None:
        return None
    if not outputs:
        raise InputError("has a reference, and no output to compare with it.", ("reference",))
    if ":" not in text:
        return built_in(text, [s for s in program.inputs.slots if not s.is_mask], outputs)
    return Function(script(variant, text, "reference", ("reference",), checkout, store), outputs)


def script(
    variant: Variant, text: str, noun: str, at: tuple[Key, ...], checkout: Checkout, store: Store
) -> Script:
    """``text`` is ``file.py:function``."""
    path, _, function = text.rpartition(":")
    file = checkout.name(variant.find(*at), path)
    modules = [name for name in checkout.listing(posixpath.dirname(file)) if name.endswith(".py")]
    if file not in modules:
        raise InputError(f'has the {noun} "{path}", which is no Python file.', at)
    files = {name: found for name in modules if (found := checkout.find(name))}
    imports = _imports(variant, checkout)
    for library in imports.values():
        files |= library
    return Script(store.add_files(files), file, function, noun, at, tuple(imports))


def _imports(variant: Variant, checkout: Checkout) -> dict[str, dict[str, Path]]:
    """By the folder of each library that scripts may import from, its Python files."""
    return {
        f"{LIBRARIES}/{name}": checkout.importable(name, ("reference_imports", index))
        for index, name in enumerate(variant.spec.reference_imports)
    }


def parse_values(
    texts: Mapping[str, str],
    slots: Mapping[str, Slot],
    spec: VariantSpec,
    fault: str,
    at: tuple[Key, ...],
) -> dict[str, bytes]:
    for name in texts:
        if name not in spec.values:
            message = f'uses "{name}", which is not in values.{suggest(name, spec.values)}'
            raise InputError(message, (*at, name))
        if name not in slots:
            why = "Its firmware overwrites it" if spec.firmware else "No step sets it"
            why = "Its cocotb bench does not take it" if spec.drive.cocotb else why
            raise InputError(f'gives a value for "{name}", which is {fault}. {why}.', (*at, name))
    return {name: slots[name].parse(text, (*at, name)) for name, text in texts.items()}
