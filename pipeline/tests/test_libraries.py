"""Libraries come from a local index, a local registry and local git repositories."""

import functools
import hashlib
import http.server
import io
import json
import os
import subprocess
import tarfile
import threading
import zipfile
from concurrent.futures import ThreadPoolExecutor

import pytest

from leakline.errors import InputError, ToolError
from leakline.libraries import Crate, Git, PyPI, fetch

WRONG = "0" * 64


class Index:
    """A folder served as both a simple index and a sparse Cargo registry."""

    def __init__(self, root):
        self.root = root
        self.requests = []
        self.logins = []
        index = self

        class Handler(http.server.SimpleHTTPRequestHandler):
            def log_request(self, *_):
                index.requests.append(self.path)
                index.logins.append(self.headers["Authorization"])

            def log_message(self, *_):
                pass

        handler = functools.partial(Handler, directory=root)
        self.server = http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler)
        self.url = f"http://127.0.0.1:{self.server.server_port}"
        threading.Thread(target=self.server.serve_forever, args=(0.01,)).start()

    def stop(self):
        self.server.shutdown()
        self.server.server_close()

    def put(self, name, content):
        (self.root / name).parent.mkdir(parents=True, exist_ok=True)
        with (self.root / name).open("ab") as file:
            file.write(content)

    def release(self, filename, content, *, publish_hash=True):
        digest = hashlib.sha256(content).hexdigest()
        self.put(f"files/{filename}", content)
        fragment = f"#sha256={digest}" if publish_hash else ""
        link = f'<a href="../../files/{filename}{fragment}">{filename}</a>\n'
        self.put("simple/my-ip/index.html", link.encode())
        return digest

    def crate(self, version, content):
        digest = hashlib.sha256(content).hexdigest()
        self.put("config.json", json.dumps({"dl": f"{self.url}/crates"}).encode())
        entry = {"name": "my-ip", "vers": version, "cksum": digest}
        self.put("my/-i/my-ip", json.dumps(entry).encode() + b"\n")
        self.put(f"crates/my-ip/{version}/download", content)
        return digest


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    for name in list(os.environ):
        if name.startswith("PIP_") or name.lower().endswith("_proxy"):
            monkeypatch.delenv(name)
    monkeypatch.setenv("PIP_CONFIG_FILE", os.devnull)
    monkeypatch.setenv("LEAKLINE_CACHE", str(tmp_path / "my cache"))
    return tmp_path / "my cache"


@pytest.fixture
def index(tmp_path, monkeypatch):
    served = Index(tmp_path / "www")
    monkeypatch.setenv("PIP_INDEX_URL", f"{served.url}/simple")
    monkeypatch.setenv("LEAKLINE_CRATES_INDEX", served.url)
    yield served
    served.stop()


def wheel(files):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, text in files.items():
            archive.writestr(name, text)
    return buffer.getvalue()


def tar(members):
    """A member is a file's text, or a pair of tar type and link target."""
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w:gz") as archive:
        for name, value in members.items():
            entry = tarfile.TarInfo(name)
            if isinstance(value, str):
                entry.size = len(value)
                archive.addfile(entry, io.BytesIO(value.encode()))
            else:
                entry.type, entry.linkname = value
                archive.addfile(entry)
    return buffer.getvalue()


def files_in(folder):
    return {str(p.relative_to(folder)): p.read_text() for p in folder.rglob("*") if p.is_file()}


def test_the_hash_chooses_between_wheel_and_source_archive(index, tmp_path):
    setup = f"open({str(tmp_path / 'ran')!r}, 'w')"
    built = index.release("my_ip-1.0-py3-none-any.whl", wheel({"my_ip/a.v": "wheel"}))
    source = index.release("my-ip-1.0.tar.gz", tar({"my-ip-1.0/setup.py": setup}))
    assert files_in(fetch(PyPI("My_IP", "1.0", built))) == {"my_ip/a.v": "wheel"}
    assert files_in(fetch(PyPI("my-ip", "1.0.0", source.upper()))) == {"setup.py": setup}
    assert not (tmp_path / "ran").exists()


def test_a_library_is_downloaded_once_however_many_ask(index):
    source = PyPI("my-ip", "1.0", index.release("my-ip-1.0.zip", wheel({"top/a.v": "a"})))
    with ThreadPoolExecutor(4) as pool:
        folders = {*pool.map(fetch, [source] * 4), fetch(source)}
    assert [files_in(folder) for folder in folders] == [{"a.v": "a"}]
    assert index.requests == ["/simple/my-ip/", "/files/my-ip-1.0.zip"]


@pytest.mark.parametrize("publish_hash", [True, False])
def test_a_wrong_hash_shows_the_right_one(index, publish_hash):
    digest = index.release("my-ip-1.0.tar.gz", tar({"a.v": "a"}), publish_hash=publish_hash)
    with pytest.raises(InputError, match=f"has the SHA-256 0+. Its files are:\n  {digest}  my-ip"):
        fetch(PyPI("my-ip", "1.0", WRONG))
    assert files_in(fetch(PyPI("my-ip", "1.0", digest))) == {"a.v": "a"}


def test_the_index_is_not_believed_about_a_hash(index):
    digest = index.release("my-ip-1.0.tar.gz", tar({"a.v": "a"}))
    index.put("files/my-ip-1.0.tar.gz", b"more")
    with pytest.raises(InputError, match=r"no file of my-ip 1\.0 has the SHA-256"):
        fetch(PyPI("my-ip", "1.0", digest))


def test_an_unknown_version_or_package(index):
    digest = index.release("my-ip-1.10.tar.gz", tar({"a.v": "a"}))
    with pytest.raises(InputError, match=f'Did you mean "1.10"\\?\n.*\n  {digest}'):
        fetch(PyPI("my-ip", "1.1", digest))
    with pytest.raises(InputError, match='there is no package "other"'):
        fetch(PyPI("other", "1.10", digest))


def test_pip_configuration_names_the_index_and_its_login(index, tmp_path, monkeypatch):
    digest = index.release("my-ip-1.0.tar.gz", tar({"a.v": "a"}))
    private = index.url.replace("//", "//me:secret@")
    settings = f"[global]\nindex-url = {private}/empty\nextra_index_url = {private}/simple/\n"
    (tmp_path / "pip.conf").write_text(settings)
    monkeypatch.setenv("PIP_CONFIG_FILE", str(tmp_path / "pip.conf"))
    monkeypatch.delenv("PIP_INDEX_URL")
    assert files_in(fetch(PyPI("my-ip", "1.0", digest))) == {"a.v": "a"}
    assert index.logins == ["Basic bWU6c2VjcmV0"] * 3
    with pytest.raises(InputError) as raised:
        fetch(PyPI("other", "1.0", digest))
    assert "secret" not in str(raised.value)


def test_an_index_that_is_down_is_a_tool_error(index):
    index.stop()
    with pytest.raises(ToolError, match=r"could not download .*refused\nCheck the network"):
        fetch(PyPI("my-ip", "1.0", WRONG))


@pytest.mark.parametrize(
    "members",
    [
        {"top/../../../../out": "x"},
        {"{tmp}/out": "x"},
        {"top/link": (tarfile.SYMTYPE, "{tmp}")},
        {"top/link": (tarfile.SYMTYPE, "{tmp}"), "top/link/out": "x"},
        {"top/link": (tarfile.SYMTYPE, "../other")},
        {"top/link": (tarfile.SYMTYPE, "../top/a"), "top/a": "x"},
        {"top/here": (tarfile.SYMTYPE, "."), "top/link": (tarfile.SYMTYPE, "here/..")},
        {"top/link": (tarfile.LNKTYPE, "{tmp}/www/simple/my-ip/index.html")},
        {"top/pipe": (tarfile.FIFOTYPE, "")},
        {"top/a": "x", "top/a/b": "x"},
    ],
)
def test_an_archive_that_reaches_outside_is_refused(index, members, tmp_path, cache):
    members = {
        name.format(tmp=tmp_path): v if isinstance(v, str) else (v[0], v[1].format(tmp=tmp_path))
        for name, v in members.items()
    }
    digest = index.release("my-ip-1.0.tar.gz", tar(members))
    with pytest.raises(InputError, match=r"my-ip-1\.0\.tar\.gz is refused"):
        fetch(PyPI("my-ip", "1.0", digest))
    assert not list(tmp_path.rglob("out"))
    assert not [path for path in (cache / "libraries").iterdir() if path.is_dir()]


@pytest.mark.parametrize(
    ("content", "message"), [(wheel({"../out": "x"}), "is refused"), (b"text", "not a sound zip")]
)
def test_a_bad_wheel_is_refused(index, content, message):
    digest = index.release("my_ip-1.0-py3-none-any.whl", content)
    with pytest.raises(InputError, match=message):
        fetch(PyPI("my-ip", "1.0", digest))


def test_a_crate_keeps_its_inner_links(index):
    members = {
        "my-ip-0.1.0/c/a.c": "a",
        "my-ip-0.1.0/soft.c": (tarfile.SYMTYPE, "c/a.c"),
        "my-ip-0.1.0/hard.c": (tarfile.LNKTYPE, "my-ip-0.1.0/c/a.c"),
    }
    digest = index.crate("0.1.0", tar(members))
    folder = fetch(Crate("my-ip", "0.1.0", digest))
    assert files_in(folder) == {"c/a.c": "a", "soft.c": "a", "hard.c": "a"}


def test_mistakes_in_a_crate(index):
    digest = index.crate("0.1.0", tar({"a": "a"}))
    with pytest.raises(InputError, match=f"has the SHA-256 {digest}, not 0+"):
        fetch(Crate("my-ip", "0.1.0", WRONG))
    with pytest.raises(InputError, match=f'no version "0.2.0"(.|\n)*{digest}'):
        fetch(Crate("my-ip", "0.2.0", digest))
    with pytest.raises(InputError, match='there is no crate "other"'):
        fetch(Crate("other", "0.1.0", digest))
    with pytest.raises(InputError, match="expected a package name"):
        fetch(Crate("../my-ip", "0.1.0", digest))


@pytest.fixture
def repository(tmp_path):
    folder = tmp_path / "their ip"
    folder.mkdir()
    return folder


def commit(folder, files):
    for name, text in files.items():
        (folder / name).write_text(text)
    git = ["git", "-C", folder, "-c", "user.name=t", "-c", "user.email=t@example.invalid"]
    env = {"PATH": os.environ["PATH"]}
    for arguments in (["init", "-q"], ["add", "."], ["commit", "-qm", "m"]):
        subprocess.run([*git, *arguments], check=True, env=env, capture_output=True)
    return subprocess.check_output([*git, "rev-parse", "HEAD"], text=True, env=env).strip()


@pytest.mark.parametrize("protocol", [0, 2])
def test_git_gives_that_commit_and_runs_no_filter(repository, tmp_path, monkeypatch, protocol):
    files = {"a.v": "old", ".gitattributes": "* filter=shout export-ignore"}
    old = commit(repository, files)
    commit(repository, {"a.v": "new"})
    settings = f'[protocol]\nversion = {protocol}\n[filter "shout"]\nsmudge = tr a-z A-Z\n'
    (tmp_path / "gitconfig").write_text(settings)
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(tmp_path / "gitconfig"))
    folder = fetch(Git(str(repository), old))
    assert files_in(folder) == files
    repository.rename(tmp_path / "gone")
    assert fetch(Git(str(repository), old)) == folder


def test_mistakes_in_git(repository, tmp_path):
    head = commit(repository, {"a.v": "a"})
    for name in ("main", head[:12], "--upload-pack=true"):
        with pytest.raises(InputError, match="expected a full commit hash"):
            fetch(Git(str(repository), name))
    for url in ("--upload-pack=true", "ext::true", "ssh://-V/x", "../relative"):
        with pytest.raises(InputError, match="expected an https"):
            fetch(Git(url, head))
    with pytest.raises(InputError, match="has no commit 1111"):
        fetch(Git(repository.as_uri(), "1" * 40))
    with pytest.raises(InputError, match="git could not fetch"):
        fetch(Git(str(tmp_path / "absent"), head))


def test_a_commit_with_an_escaping_link_is_refused(repository, tmp_path):
    (repository / "link").symlink_to(tmp_path)
    with pytest.raises(InputError, match='"link" links to'):
        fetch(Git(str(repository), commit(repository, {})))
