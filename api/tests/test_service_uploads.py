import io
import random
import struct
import tarfile
import zipfile

import pytest
from service_support import DESIGN, Link, commit_files, git, tar_of, zip_of

from leakline.errors import InputError
from leakline_api import uploads
from leakline_api.settings import ArchiveLimits

LIMITS = ArchiveLimits(unpacked_bytes=1 << 20, members=10)

both_kinds = pytest.mark.parametrize("pack", [tar_of, zip_of])


@pytest.fixture
def unpack(tmp_path_factory):
    """Gives the names at the top of an archive, and its commit."""
    parent = tmp_path_factory.mktemp("uploads")

    def unpack(archive, manifest="leakline.yml"):
        with uploads.workspace(parent) as workspace:
            workspace.file.write(archive)
            checkout = workspace.unpack(manifest, LIMITS)
            return {path.name for path in checkout.root.iterdir()}, checkout.commit

    yield unpack
    assert list(parent.iterdir()) == []


@pytest.mark.parametrize("kind", ["tar", "tar.gz", "zip"])
@pytest.mark.parametrize("prefix", ["", "design-main/"])
def test_git_archive_gives_its_files_and_its_commit(unpack, tmp_path, kind, prefix):
    commit = commit_files(tmp_path / "design", DESIGN)
    archive = git(tmp_path / "design", "archive", f"--format={kind}", f"--prefix={prefix}", "HEAD")
    assert unpack(archive) == (set(DESIGN), commit)


@both_kinds
def test_a_lone_folder_stays_when_the_manifest_path_names_it(unpack, pack):
    assert unpack(pack({"hw/leakline.yml": b""}), "hw/leakline.yml") == ({"hw"}, None)


@both_kinds
def test_a_link_may_lead_anywhere_inside(unpack, pack):
    assert unpack(pack({"a/link": Link("../b/file"), "b/file": b""}))[0] == {"a", "b"}


@both_kinds
@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"../escaped": b""}, r'"\.\./escaped" is outside it'),
        ({"a/../../escaped": b""}, "is outside it"),
        ({"link": Link("../escaped")}, "links to"),
        ({"top/link": Link("../escaped"), "top/leakline.yml": b""}, "links to"),
        ({"here": Link("."), "link": Link("here/..")}, "links to"),
        ({"link": Link(".."), "link/escaped": b""}, "through a link"),
        ({"a": b"", "a/b": b""}, "one name"),
        ({"x" * 256: b""}, "too long"),
        ({"x/" * 101 + "file": b""}, "too long"),
    ],
)
def test_a_bad_member_is_refused(unpack, pack, files, message):
    with pytest.raises(InputError, match=f"^the archive is refused: .*{message}"):
        unpack(pack(files))


@both_kinds
def test_an_absolute_path_is_refused(unpack, pack, tmp_path):
    for files in ({str(tmp_path / "escaped"): b""}, {"link": Link(tmp_path)}):
        with pytest.raises(InputError, match="outside it"):
            unpack(pack(files))
    assert list(tmp_path.iterdir()) == []


@both_kinds
def test_size_and_members_are_bounded(unpack, pack):
    with pytest.raises(uploads.TooLargeError, match="unpacks to more than 1 MiB"):
        unpack(pack({"a": bytes(600_000), "b": bytes(600_000)}))
    with pytest.raises(uploads.TooLargeError, match="more than 10 members"):
        unpack(pack({str(number): b"" for number in range(11)}))


def test_a_hard_link_counts_as_a_copy(unpack):
    buffer = io.BytesIO(tar_of({"a": bytes(600_000)}, "w"))
    link = tarfile.TarInfo("b")
    link.type, link.linkname = tarfile.LNKTYPE, "a"
    with tarfile.open(fileobj=buffer, mode="a") as archive:
        archive.addfile(link)
    with pytest.raises(uploads.TooLargeError):
        unpack(buffer.getvalue())


def test_a_huge_header_is_refused(unpack):
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w:gz", pax_headers={"comment": "x" * (2 << 20)}) as tar:
        tar.addfile(tarfile.TarInfo("file"))
    with pytest.raises(InputError, match="not a sound"):
        unpack(buffer.getvalue())


@pytest.mark.parametrize(
    "sound", [tar_of(DESIGN), tar_of(DESIGN, "w"), zip_of(DESIGN)], ids=["gz", "tar", "zip"]
)
def test_damage_gives_an_input_error_and_nothing_worse(unpack, sound):
    chance, refused = random.Random(1), 0
    for _ in range(200):
        damaged = bytearray(sound[: chance.choice([None, chance.randrange(1, len(sound))])])
        for _ in range(3):
            damaged[chance.randrange(len(damaged))] = chance.randrange(256)
        try:
            unpack(damaged)
        except InputError:
            refused += 1
    assert refused > 0


@pytest.mark.parametrize("mode", ["w:gz", "w:bz2", "w:xz"])
def test_no_flipped_bit_changes_a_compressed_archives_files(tmp_path, mode):
    files = {"leakline.yml": b"a", "b.v": random.Random(1).randbytes(20_000)}
    sound = tar_of(files, mode)
    assert contents(tmp_path, sound) == files
    for position in range(1000, len(sound) - 1000, 1000):
        damaged = bytearray(sound)
        damaged[position] ^= 1
        with pytest.raises(InputError, match="not a sound"):
            contents(tmp_path, damaged)


def test_a_tar_does_not_lose_its_last_files_unseen(unpack):
    sound = tar_of({"leakline.yml": b"a", "b.v": b"b"}, "w")
    assert unpack(sound + bytes(1 << 20))[0] == {"leakline.yml", "b.v"}
    for damaged in (sound[:1024], sound[:1100], sound.replace(b"b.v", b"c.v")):
        with pytest.raises(InputError, match="not a sound"):
            unpack(damaged)


def raw_tar(*members, **options):
    """Each member is its name, its content, and what else its header says."""
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w:gz", **options) as archive:
        for name, content, fields in members:
            entry = tarfile.TarInfo(name)
            for key, value in {"size": len(content), **fields}.items():
                setattr(entry, key, value)
            archive.addfile(entry, io.BytesIO(content))
    return buffer.getvalue()


def hard_link(name, target):
    return name, b"", {"type": tarfile.LNKTYPE, "linkname": target}


def contents(folder, archive):
    with uploads.workspace(folder) as workspace:
        workspace.file.write(archive)
        root = workspace.unpack("leakline.yml", LIMITS).root
        return {str(p.relative_to(root)): p.read_bytes() for p in root.rglob("*") if p.is_file()}


@both_kinds
@pytest.mark.parametrize("name", ["..\\x", "a\\..\\..\\x", "\\x", "C:\\x", "c:/x", "\\\\host\\x"])
def test_what_would_lead_outside_on_windows_is_refused(unpack, pack, name):
    for files in ({name: b""}, {"link": Link(name)}):
        with pytest.raises(InputError, match="outside it"):
            unpack(pack(files))


def test_a_zip_from_macos_keeps_its_accents(tmp_path):
    unflagged = zip_of({"clXX.sv": b"a", "leakline.yml": b""}).replace(b"clXX", "clé".encode())
    assert contents(tmp_path, unflagged) == {"clé.sv": b"a", "leakline.yml": b""}


def test_a_zip_from_powershell_has_folders(tmp_path):
    buffer, entry = io.BytesIO(), zipfile.ZipInfo("rtl\\a.v")
    entry.create_system = 0
    with zipfile.ZipFile(buffer, "w") as archive:
        archive.writestr(entry, b"a")
        archive.writestr("leakline.yml", b"")
    assert contents(tmp_path, buffer.getvalue()) == {"rtl/a.v": b"a", "leakline.yml": b""}


@both_kinds
def test_a_loop_or_an_endless_chain_of_links_is_refused(pack, tmp_path):
    chain = {str(n): Link(str(n + 1)) for n in range(1100)}
    for files in ({"a": Link("b"), "b": Link("a")}, chain):
        with uploads.workspace(tmp_path) as workspace:
            workspace.file.write(pack(files))
            with pytest.raises(InputError, match="a loop or a chain of over 40"):
                workspace.unpack("leakline.yml", ArchiveLimits())


@pytest.mark.parametrize("target", ["../a", "/a", "absent", "link"])
def test_a_hard_link_must_name_an_earlier_file(unpack, target):
    link = "link", b"", {"type": tarfile.SYMTYPE, "linkname": "a"}
    with pytest.raises(InputError, match="not a file, a folder or a link inside it"):
        unpack(raw_tar(("a", b"", {}), link, hard_link("b", target)))


def test_the_later_of_two_members_stands_as_with_tar(tmp_path):
    members = ("a", b"old", {}), hard_link("b", "a"), ("./a", b"new", {}), hard_link("a", "a")
    assert contents(tmp_path, raw_tar(*members)) == {"a": b"new", "b": b"old"}


def test_a_sparse_file_counts_with_its_holes(unpack):
    def sparse(size):
        records = {"GNU.sparse.map": "0,1", "GNU.sparse.size": str(size)}
        return raw_tar(("a", b"x", {"pax_headers": records}))

    assert unpack(sparse(1000))[0] == {"a"}
    with pytest.raises(uploads.TooLargeError, match="--max-unpacked"):
        unpack(sparse(1 << 40))


@pytest.mark.parametrize("records", [b"1" * 900_000, b"2 " * 400_000 + b"="], ids=["1", "2"])
def test_records_that_tarfile_would_take_hours_over_are_refused(unpack, records):
    with pytest.raises(InputError, match="not a sound"):
        unpack(raw_tar(("h", records, {"type": tarfile.XHDTYPE}), ("a", b"", {})))


@both_kinds
def test_implied_folders_count_as_members(unpack, pack):
    with pytest.raises(uploads.TooLargeError, match="--max-files"):
        unpack(pack({"x/" * 11 + "file": b""}))


@pytest.mark.parametrize(("offset", "claim"), [(24, 10), (20, 1 << 30)], ids=["size", "packed"])
def test_a_zip_that_lies_about_a_size_is_refused(unpack, offset, claim):
    archive = bytearray(zip_of({"a": bytes(5 << 20 if claim == 10 else 10)}))
    struct.pack_into("<I", archive, archive.rindex(b"PK\1\2") + offset, claim)
    with pytest.raises(InputError, match="not a sound"):
        unpack(archive)
