"""References that import from the manifest's libraries."""

import pytest
from pipeline_support import ADDER, problem

LIBRARIES = "libraries: {sums: {folder: vendor}, empty: {folder: notes}}\n"


def evaluated(project, imports):
    project.write("vendor/sums/__init__.py", "from sums.inner.byte import add\n")
    project.write("vendor/sums/inner/byte.py", "def add(a, b):\n    return (a + b) % 256\n")
    project.write("notes/README.md", "")
    project.write("model.py", "from sums import add\n")
    text = f"{LIBRARIES}{ADDER}    reference: model.py:add\n    reference_imports: [{imports}]\n"
    return project.evaluate(text, skip=["ppa", "leakage"]).variants["sum"]


def test_a_reference_imports_a_package_of_a_library(project):
    variant = evaluated(project, "sums")
    assert (variant.problems, variant.outputs_checked) == ([], 204)


@pytest.mark.parametrize(
    ("imports", "words"),
    [
        ("", "raised ModuleNotFoundError at model.py:1"),
        ("sum", 'which is not in libraries.\nDid you mean "sums"?'),
        ("empty", 'the library "empty", which has no Python file'),
    ],
)
def test_a_library_must_be_named_and_have_modules(project, imports, words):
    kind, message = problem(evaluated(project, imports))
    assert kind == "input"
    assert words in message
