"""Files of group labels, as people write them."""

from pathlib import Path

import pytest

from leakline.errors import InputError
from leakline.waveforms.labels import Labels
from leakline.waveforms.reading import Trace

FILES = [Path("runs/t1.vcd"), Path("runs/t2.vcd.gz"), Path("runs/t10.fst")]


def groups(folder, content, files=FILES):
    path = folder / "labels.csv"
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    labels = Labels.read(path, files, one_each=True)
    return [group for group, _ in labels.attach(Trace(file, None) for file in files)]


@pytest.mark.parametrize(
    "content",
    [
        "0\n1\n1\n",
        "fixed\nRandom\n\n RANDOM ",
        "\ufeff0\r\n1\r\n1\r\n",
        "f\r\nr\r\nr\r\n".encode("utf-16"),
        "# from the bench\ngroup\n0\n1\n1\n",
        "0 1 1\n",
        "0,1,1,",
        "0.000e+00\n1.000e+00\n1.000e+00\n",
        "trace,label\n0,0\n1,1\n2,1\n",
        "1 fixed\n2 random\n3 random\n",
        "file,group\nt10.fst,1\nt1.vcd,0\nt2.vcd.gz,1\n",
        'random;"./runs/t2.vcd.gz"\nfixed;runs\\t1.vcd\nrandom;t10.fst\n',
        "0\tt10\t1\n1\tt2\t1\n2\tt1\t0\n",
    ],
)
def test_accepted(tmp_path, content):
    assert groups(tmp_path, content) == [0, 1, 1]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", " holds no labels."),
        (b"\x93NUMPY", " is not a text file of labels."),
        ("0\n1\n", ": the number of labels is 2, and the number of traces is 3."),
        ("0\n1\n1\n0\n", ": the number of labels is 4, and the number of traces is 3."),
        ("0\n2\n1\n", ':2: expected 0, 1, fixed or random, got "2".'),
        ("fxied\n0\n1\n1\n", ':1: expected 0, 1, fixed or random, got "fxied".'),
        ("t1,fxied\nt2,1\nt10,1\n", " has labels for 2 of 3 files, and none for runs/t1.vcd."),
        ("t1,0\nt2\n", ":2: expected 2 columns, got 1."),
        ("0,1\n1,1\n1,0\n", ': several columns could be the labels. Title one "group".'),
        ("t1,0\nt1.vcd,1\n", ":2: runs/t1.vcd has a label already."),
        ("t1,0\nt10.fts,1\n", ':2: "t10.fts" is not among the waveforms.\nDid you mean "t10.fst"?'),
        ("2,0\n0,1\n1,1\n", ":1: expected a waveform's name, or trace numbers that count up"),
    ],
)
def test_refused(tmp_path, content, message):
    with pytest.raises(InputError) as caught:
        groups(tmp_path, content)
    assert str(caught.value).startswith(f"{tmp_path / 'labels.csv'}{message}")


def test_bare_labels_are_refused_for_files_that_a_shell_has_put_out_of_order(tmp_path):
    with pytest.raises(InputError, match=r"runs/t10\.fst comes before runs/t2\.vcd\.gz"):
        groups(tmp_path, "0\n1\n1\n", sorted(FILES))
    assert groups(tmp_path, "t1,0\nt2,0\nt10,1\n", sorted(FILES)) == [0, 1, 0]


def test_files_may_be_named_by_numbers_alone(tmp_path):
    files = [Path(f"{number}.vcd") for number in (2, 0, 1)]
    assert groups(tmp_path, "0,fixed\n1,fixed\n2,random\n", files) == [1, 0, 0]
