"""The names of a tree's files, which a design may have chosen."""

import pytest

from leakline.errors import InputError
from leakline.store import Store


@pytest.mark.parametrize("name", ["repo/link/../../../../../planted", "{}/planted"])
def test_no_name_places_a_file_outside_its_tree(tmp_path, name):
    with pytest.raises(InputError, match="leads out of its folder"):
        Store(tmp_path).add_files({name.format(tmp_path): b""})
    assert not list(tmp_path.rglob("planted"))
