"""A variant's firmware, be it for a processor's RTL or for Spike."""

from collections.abc import Collection

from leakline.errors import InputError
from leakline.evaluation.steps import Steps
from leakline.manifest.load import Variant
from leakline.manifest.schema import Firmware, VariantSpec
from leakline.project.checkout import Checkout
from leakline.project.gather import Gatherer
from leakline.sim.elf import ELF, Image
from leakline.stages.firmware import BuildFirmware
from leakline.store import Store, Tree

__all__ = ["directions", "gather_firmware", "has_undecided", "read_image"]


def gather_firmware(
    firmware: Firmware, variant: Variant, gatherer: Gatherer, checkout: Checkout, store: Store
) -> Tree | BuildFirmware:
    """The image, or the stage that makes it."""
    if firmware.elf is None:
        sources, memory = gatherer.firmware(firmware), firmware.memory
        return BuildFirmware(sources, firmware.march or "", memory.base, memory.size)
    at = ("firmware", "elf")
    path = checkout.find(checkout.name(variant.find(*at), firmware.elf))
    if path is None or not path.is_file():
        raise InputError(f'has the elf "{firmware.elf}", which is no file.', at)
    return store.add_files({ELF: path})


def read_image(steps: Steps, gathered: Tree | BuildFirmware) -> Image:
    tree = gathered if isinstance(gathered, Tree) else steps.run("firmware", gathered)
    return Image.read(steps.cluster.store, tree)


def has_undecided(spec: VariantSpec) -> bool:
    """Whether only a run can tell if some value is an input or an output."""
    return any(value.output is None for value in spec.values.values())


def directions(spec: VariantSpec, overwritten: Collection[str] = ()) -> tuple[list[str], list[str]]:
    """The inputs and the outputs. An undecided value is an output if a run has overwritten it."""
    outputs = [
        name
        for name, value in spec.values.items()
        if (name in overwritten if value.output is None else value.output)
    ]
    return [name for name in spec.values if name not in outputs], outputs
