"""Makes a virtual environment with pip in it: ``python3 create_venv.py FOLDER``.

Debian and Ubuntu keep ensurepip in python3-venv, which takes root to install. Without it, pip's
wheel is downloaded and installs itself.
"""

import hashlib
import html
import os
import re
import subprocess
import sys
import tempfile
import venv
from pathlib import Path
from urllib.parse import urljoin
from urllib.request import urlopen

_PIP_WHEEL = "pip-26.3.1-py3-none-any.whl"
_PIP_SHA256 = "5a08f47025d7d2502ca1434017098ba9ad26ab253cbfde8065aa4accc0d22afb"


def download_pip() -> bytes:
    index = os.environ.get("PIP_INDEX_URL") or "https://pypi.org/simple"
    with urlopen(f"{index.rstrip('/')}/pip/", timeout=180) as page:
        link = re.search(rf'href="([^"#]*{re.escape(_PIP_WHEEL)}[^"#]*)', page.read().decode())
    if link is None:
        raise OSError(f"the index has no {_PIP_WHEEL}")
    with urlopen(urljoin(page.url, html.unescape(link[1])), timeout=180) as response:
        wheel: bytes = response.read()
    if hashlib.sha256(wheel).hexdigest() != _PIP_SHA256:
        raise OSError(f"{_PIP_WHEEL} has the wrong SHA-256")
    return wheel


def create(folder: Path) -> None:
    venv.create(folder, symlinks=True)
    python = folder / "bin" / "python"
    bundled = subprocess.run([python, "-m", "ensurepip", "--default-pip"], capture_output=True)
    if bundled.returncode == 0:
        return
    with tempfile.TemporaryDirectory() as scratch:
        wheel = Path(scratch, _PIP_WHEEL)
        try:
            wheel.write_bytes(download_pip())
        except (OSError, ValueError) as error:
            sys.exit(
                f"could not download pip: {error}\nCheck the network, or install python3-venv."
            )
        pip = [python, wheel / "pip"]
        subprocess.run([*pip, "install", "--quiet", "--no-index", wheel], check=True)


if __name__ == "__main__":
    create(Path(sys.argv[1]))
