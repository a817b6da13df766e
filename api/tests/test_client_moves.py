"""Which manifest of the base a manifest at a new path is compared with."""

from pathlib import Path
from tempfile import mkdtemp

import pytest
from client_support import MANIFEST, UNTESTED, Repository, push

from leakline.errors import InputError
from leakline_api.client import bases, locally
from leakline_api.client.subject import Request, identify

OLD, NEW = "hw/leakline.yml", "rtl/new name.yaml"
OTHER = MANIFEST.replace(b"key-add", b"other")


@pytest.fixture
def origin(tmp_path):
    repository = Repository.create(tmp_path / "origin")
    strangers = {
        "ci.yml": b"project: key-add\n",
        "odd\n.yml": b"project: [",
        "list.yml": b"- project",
    }
    repository.first = repository.commit({OLD: MANIFEST, "ip/leakline.yml": OTHER} | strangers)
    return repository


def subject_of(origin, manifest=NEW, env=(), **options):
    return identify(Request(origin.root / manifest, **options), dict(env), print)


def base_of(*arguments, **options):
    base = bases.find(subject_of(*arguments, **options))
    return base.commit, base.manifest


@pytest.mark.parametrize("uncommitted", [False, True])
@pytest.mark.parametrize(
    "change",
    [
        {OLD: None, NEW: UNTESTED},
        {NEW: UNTESTED},
        {OLD: None, NEW: UNTESTED.replace(b"key-add", b"renamed")},
        {OLD: None, "ip/leakline.yml": None, NEW: UNTESTED},
    ],
    ids=["moved", "copied", "renamed too", "beside another deletion"],
)
def test_a_new_path_does_not_start_afresh(origin, change, uncommitted):
    origin.git("checkout", "--quiet", "-b", "topic")
    (origin.write if uncommitted else origin.commit)(change)
    assert base_of(origin, uncommitted=uncommitted) == (origin.first, OLD)


def test_a_projects_first_manifest_has_no_base(origin):
    origin.commit({"ip/leakline.yml": None})
    origin.commit({NEW: MANIFEST.replace(b"key-add", b"third"), "ci.yml": None})
    assert base_of(origin) == (None, None)


def test_a_manifest_that_was_deleted_some_commits_ago_still_counts(origin):
    origin.git("checkout", "--quiet", "-b", "topic")
    origin.commit({OLD: None, "list.yml": None})
    origin.git("checkout", "--quiet", "main")
    last = origin.commit()
    origin.git("merge", "--quiet", "--no-edit", "topic")
    origin.commit({"ip/leakline.yml": None})
    origin.commit({NEW: UNTESTED})
    assert base_of(origin) == (last, OLD)


def test_a_manifest_that_moves_back_keeps_what_it_gained(origin):
    away = origin.commit({OLD: None, NEW: MANIFEST})
    origin.commit({OLD: UNTESTED, NEW: None})
    assert base_of(origin, OLD) == (away, NEW)


def test_a_push_knows_where_the_manifest_was_before(origin, tmp_path):
    moved, head = origin.commit({OLD: None, NEW: UNTESTED}), origin.commit()
    base = bases.find(subject_of(origin, env=push(tmp_path, head, origin.first)))
    assert (base.commit, base.manifest) == (moved, None)
    assert (base.before, base.before_manifest) == (origin.first, OLD)


def test_a_mistake_in_the_moved_manifest_does_not_start_afresh(origin, tmp_path):
    origin.commit({OLD: None, NEW: b"variants: ["})
    origin.commit({NEW: UNTESTED})
    subject = subject_of(origin)
    base, _ = locally._readable(subject, bases.find(subject), Path(mkdtemp(dir=tmp_path)), print)
    assert (base.commit, base.manifest) == (origin.first, OLD)


def test_an_imported_manifest_is_part_of_the_one_that_imports_it(origin):
    base = origin.commit({"top.yml": b"project: key-add\nimports: [{manifest: ./hw}]\n"})
    origin.commit({"top.yml": None, OLD: None, NEW: UNTESTED})
    assert base_of(origin) == (base, "top.yml")
    origin.git("reset", "--quiet", "--hard", base)
    origin.commit({"top.yml": MANIFEST, OLD: None})
    assert base_of(origin, "top.yml") == (base, None)


def test_a_doubt_is_an_error_until_the_former_manifest_is_named(origin):
    base = origin.commit({"quick.yml": UNTESTED})
    added = origin.commit({NEW: UNTESTED})
    with pytest.raises(InputError, match=r"hw/leakline\.yml, quick\.yml\.\nName the one"):
        base_of(origin)
    assert base_of(origin, base_manifest=f"./{OLD}") == (base, OLD)
    assert base_of(origin, base_manifest=NEW) == (None, None)
    with pytest.raises(InputError, match=r"no commit up to \w+ has typo\.yml"):
        base_of(origin, base_manifest="typo.yml")
    origin.commit({"quick.yml": None})  # Which was the same as ours.
    assert base_of(origin) == base_of(origin, base_manifest=OLD) == (added, None)


def test_a_weaker_manifest_that_waited_in_the_base_does_not_take_over(origin):
    base = origin.commit({NEW: UNTESTED})
    deleted = origin.commit({OLD: None})
    with pytest.raises(InputError, match="--base-manifest"):
        base_of(origin)
    assert base_of(origin, base_manifest=OLD) == (base, OLD)
    assert base_of(origin, base_manifest=NEW) == (base, None)
    origin.commit()
    assert base_of(origin, base_manifest=OLD) == (deleted, None)


def test_a_manifest_that_only_a_run_can_read_is_followed_too(origin):
    saved = origin.commit({OLD: None, "hw/first.yml": b"# M\xfcller\n" + MANIFEST})
    origin.commit({"hw/first.yml": None, "hw/leakline.yaml": UNTESTED})
    assert subject_of(origin, "hw").manifest == "hw/leakline.yaml"
    assert base_of(origin, "hw") == (saved, "hw/first.yml")
