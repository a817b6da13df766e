"""How many random inputs the functional check tries."""

import pytest
from pipeline_support import ADDER


def test_the_result_counts_the_runs_that_were_checked(project):
    project.write("model.py", "def add(a, b):\n    return (a + b) % 256\n")
    text = ADDER + "    reference: model.py:add\n"
    result = project.evaluate(text, skip=["ppa", "leakage"], parameters={".check_runs": ["2", "7"]})
    assert [variant.outputs_checked for variant in result.variants.values()] == [4 + 2, 4 + 7]


@pytest.mark.parametrize(
    ("runs", "bits", "words"),
    [
        (1, 8, "check_runs: Input should be greater than or equal to 2"),
        (100_001, 8, "less than or equal to 100000"),
        (100_000, 1 << 20, "bits of values in the check's runs"),
    ],
)
def test_too_few_or_too_many_are_refused(load, runs, bits, words):
    text = ADDER.replace("a: {bits: 8}", f"a: {{bits: {bits}}}") + f"    check_runs: {runs}\n"
    assert words in str(load(text).variants["sum"])
