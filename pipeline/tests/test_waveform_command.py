"""``leakline waveform``"""

import pytest
from pipeline_support import ADDER

from leakline.cli import main


def test_the_waveform_is_that_of_the_chosen_trace(project, capsys):
    project.evaluate(ADDER.replace("{a: 0}", "{a: [0, 0xa5]}, constant: {b: 1}"))
    out = project.folder / "one.vcd"
    assert main(["waveform", str(project.manifest), "--fixed", "1", "--out", str(out)]) == 0
    assert "of the fixed group\n  a = 0xa5\n  b = 0x1\n" in capsys.readouterr().out
    before, _, after = out.read_text().partition("#3\n")
    assert "b10100110 " not in before
    assert "b10100110 " in after


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["-v", "sun"], 'Did you mean "sum"?'),
        (["--test", "frist"], '"first"?'),
        (["--fixed", "1"], "0 to 0"),
    ],
)
def test_a_choice_that_does_not_exist(project, capsys, arguments, words):
    project.evaluate(ADDER)
    assert main(["waveform", str(project.manifest), *arguments]) == 2
    assert words in capsys.readouterr().err
