"""Crates from a sparse Cargo registry, chosen by SHA-256."""

import json
import os
from pathlib import Path

from leakline.errors import InputError, ToolError, suggest
from leakline.store import file_digest
from leakline.tools.download import NotFoundError, Web, without_secrets

__all__ = ["download"]


def download(name: str, version: str, sha256: str, folder: Path) -> Path:
    """Save the crate's archive into ``folder``."""
    index = os.environ.get("LEAKLINE_CRATES_INDEX") or "https://index.crates.io"
    index = index.removeprefix("sparse+").rstrip("/")
    web = Web()
    try:
        lines = web.get(f"{index}/{_shard(name).lower()}/{name.lower()}").text.splitlines()
    except NotFoundError:
        raise InputError(f'there is no crate "{name}" at {without_secrets(index)}') from None
    try:
        releases = [json.loads(line) for line in lines if line]
        hashes = {release["vers"]: release["cksum"] for release in releases}
        name = releases[0]["name"]
        template = web.get(f"{index}/config.json").json()["dl"]
    except (ValueError, LookupError, TypeError):
        raise ToolError(f"{without_secrets(index)} is not a sparse Cargo registry") from None

    if version not in hashes:
        newest = "".join(f"\n  {digest}  {known}" for known, digest in list(hashes.items())[-4:])
        hint = suggest(version, hashes)
        raise InputError(f'{name} has no version "{version}".{hint}\nIts latest are:{newest}')
    target = folder / f"{name}-{version}.crate"
    actual = hashes[version]
    if actual == sha256:
        web.save(_address(template, name, version, sha256), target)
        actual = file_digest(target)
    if actual != sha256:
        raise InputError(f"{name} {version} has the SHA-256 {actual}, not {sha256}")
    return target


def _shard(name: str) -> str:
    return {1: "1", 2: "2", 3: f"3/{name[0]}"}.get(len(name), f"{name[:2]}/{name[2:4]}")


def _address(template: str, name: str, version: str, sha256: str) -> str:
    """Fill in the ``dl`` field of a registry's configuration."""
    markers = {
        "{crate}": name,
        "{version}": version,
        "{prefix}": _shard(name),
        "{lowerprefix}": _shard(name).lower(),
        "{sha256-checksum}": sha256,
    }
    if not any(marker in template for marker in markers):
        return f"{template}/{name}/{version}/download"
    for marker, value in markers.items():
        template = template.replace(marker, value)
    return template
