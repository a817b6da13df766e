"""The precompiled headers, which the compiler would pass over in silence if they did not fit."""

from leakline.stages import compiler
from leakline.tools import runner, toolchain


def test_a_confined_compiler_uses_the_precompiled_headers(cache, tmp_path):
    toolchain.ensure(*compiler.TOOLS)
    folders = {"precompiled": compiler.precompiled("-O1"), **compiler.includes()}
    assert [file.name for file in folders["precompiled"].iterdir()] == ["prelude.h.gch"]
    (tmp_path / "unit.cpp").write_text(f'#include "{compiler.PRELUDE}"\n')
    command = [*compiler.command(tmp_path, folders, "-O1"), "-H", "-c", "unit.cpp"]
    finished = runner.run(
        command, cwd=tmp_path, env=compiler.environment(), reads=[*folders.values()]
    )
    assert finished.check().log.startswith("! precompiled/prelude.h.gch")
