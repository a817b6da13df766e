"""A conda channel on disk."""

import hashlib
import io
import json
import tarfile

from leakline.tools import toolchain


def make_channel(root):
    """The address of a channel whose only package is a stand-in for Yosys."""
    folder = root / "noarch"
    folder.mkdir(parents=True)
    record = {
        "name": "yosys",
        "version": toolchain.VERSIONS["yosys"],
        "build": "0",
        "build_number": 0,
        "depends": [],
        "subdir": "noarch",
    }
    files = {
        "bin/yosys": "#!/bin/sh\necho stand-in\n",
        "info/files": "bin/yosys\n",
        "info/index.json": json.dumps(record),
    }
    package = folder / f"yosys-{record['version']}-0.tar.bz2"
    with tarfile.open(package, "w:bz2") as archive:
        for name, text in files.items():
            entry = tarfile.TarInfo(name)
            entry.size, entry.mode = len(text), 0o755
            archive.addfile(entry, io.BytesIO(text.encode()))
    record["sha256"] = hashlib.sha256(package.read_bytes()).hexdigest()
    (folder / "repodata.json").write_text(json.dumps({"packages": {package.name: record}}))
    return root.as_uri()
