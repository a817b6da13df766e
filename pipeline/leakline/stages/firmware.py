"""From C and assembly to an ELF image, with clang and lld."""

import re
import shutil
from dataclasses import dataclass
from pathlib import Path

from leakline.errors import InputError, LeaklineError
from leakline.sim.elf import ELF
from leakline.stages.base import Stage, Workspace, check_size
from leakline.stages.diagnostics import compile_error
from leakline.stages.sources import Sources
from leakline.store import Tree
from leakline.tools import runner, toolchain

__all__ = ["BuildFirmware"]

_FLAGS = (
    *("-O2", "-g", "-ffreestanding", "-nostdlib", "-ffunction-sections", "-fdata-sections"),
    *("-Wall", "-fuse-ld=lld", "-Wl,--gc-sections", "--no-default-config"),
    "-fdebug-compilation-dir=.",  # So that the image is the same wherever it is built.
)


@dataclass(frozen=True)
class BuildFirmware(Stage[Tree]):
    sources: Sources
    march: str
    memory_base: int
    memory_size: int
    hard_float: bool = False
    """Whether floating-point arguments go in the registers that ``march`` has for them."""

    output = Tree
    tools = ("clang",)
    code = ("stages/firmware.py",)

    def run(self, space: Workspace) -> Tree:
        toolchain.ensure(*self.tools)
        shutil.copytree(space.store.path(self.sources.tree), space.folder, dirs_exist_ok=True)
        command: list[str | Path] = [toolchain.program("clang"), *self._target(), *_FLAGS]
        command += [f"-I{folder}" for folder in self.sources.include_dirs]
        command += [f"-D{name}={value}" for name, value in self.sources.defines]
        command += [f"-Wl,--defsym=LEAKLINE_MEMORY_BASE={self.memory_base:#x}"]
        command += [f"-Wl,--defsym=LEAKLINE_MEMORY_SIZE={self.memory_size:#x}"]
        # The firmware's own script comes after the runtime's, and replaces it.
        command += [f"-T{script}" for script in self.sources.of_type("linkerScript")[-1:]]
        command += [*self.sources.of_type("cSource", "asmSource"), "-o", ELF]
        finished = runner.run(command, cwd=space.folder, env=toolchain.environment())
        if finished.status != 0:
            raise self._explain(finished)
        check_size([space.folder / ELF], "firmware")
        return space.store.add_files({ELF: space.folder / ELF})

    def _target(self) -> list[str]:
        if not (base := re.match(r"rv(32|64)([ieg])", self.march)):
            message = f'has the march "{self.march}". Expected one such as rv32imc_zicsr.'
            raise InputError(message, ("firmware", "march"))
        abi = ("ilp32" if base[1] == "32" else "lp64") + "e" * (base[2] == "e")
        if self.hard_float and base[2] != "e":
            letters = set(re.split("[_zxs]", self.march)[0][4:])
            abi += "d" if letters & {"g", "d", "v"} else "f" * ("f" in letters)
        model = ["-mcmodel=medany"] if base[1] == "64" else []
        triple = f"--target=riscv{base[1]}-unknown-elf"
        return [triple, f"-march={self.march}", f"-mabi={abi}", *model]

    def _explain(self, finished: runner.Finished) -> LeaklineError:
        if wrong := re.search(r"invalid arch name '[^']*', (.*)", finished.log):
            return InputError(f'has the march "{self.march}": {wrong[1]}.', ("firmware", "march"))
        log = re.sub(r"\n>>> referenced by (\S+)(?: \((?:\./)?(.*)\))?.*", _reference, finished.log)
        errors = re.findall(r"^(?!clang)(?:ld\.lld: )?(.*\berror: .*)", log, re.MULTILINE)
        if finished.status < 0 or not errors:
            return finished.failure()
        return compile_error("the firmware does not build", errors)


def _reference(found: re.Match[str]) -> str:
    return f", used at {found[2] or found[1]}"
