"""Spike's own program, as a reference for what instructions compute."""

import shutil

from leakline.tools import runner, toolchain

PROGRAM = """\
  .globl _start, tohost, fromhost, begin_signature, end_signature
_start:
  la s0, begin_signature
{body}
  li a0, 1
  sw a0, tohost, t0
1:
  j 1b

  .data
  .balign 64
tohost: .8byte 0
fromhost: .8byte 0
begin_signature: .zero {size}
end_signature:
"""


def results(isa, snippets, folder, image=None):
    """What each piece of RV32 or RV64 assembly leaves in a0, unsigned. It may not change s0.

    `image` is firmware for them to call, in the first MiB from 0x80000000. The test bench's
    registers are then plain memory.
    """
    xlen = int(isa[2:4])
    size, store = xlen // 8, {32: "sw", 64: "sd"}[xlen]
    body = "".join(f"{snippet}\n{store} a0, 0(s0)\naddi s0, s0, {size}\n" for snippet in snippets)
    (folder / "spike.s").write_text(PROGRAM.format(body=body, size=size * len(snippets)))
    toolchain.ensure("clang", "spike")
    command = [toolchain.program("clang"), f"--target=riscv{xlen}-unknown-elf", f"-march={isa}"]
    command += ["-nostdlib", "-fuse-ld=lld", "-Wl,--image-base=0x80100000", "spike.s"]
    runner.run([*command, "-o", "spike.elf"], cwd=folder, env=toolchain.environment()).check()
    command = [toolchain.program("spike"), f"--isa={isa}", "--instructions=10000000"]
    if image is None:
        command += ["-m16"]
    else:
        shutil.copyfile(image, folder / "image.elf")
        command += [f"-m0x80000000:0x1000000,{2**xlen - 0x1000:#x}:0x1000", "+payload=image.elf"]
    command += ["+signature=signature.txt", f"+signature-granularity={size}", "spike.elf"]
    runner.run(command, cwd=folder, env=toolchain.environment(), trusted=True).check()
    return [int(word, 16) for word in (folder / "signature.txt").read_text().split()]
