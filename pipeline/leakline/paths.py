"""Where leakline keeps its cache, and where its bundled files are."""

import os
from pathlib import Path

import platformdirs

__all__ = ["cache_dir", "example_dir", "toolchain_dir"]

_PACKAGE = Path(__file__).resolve().parent


def cache_dir() -> Path:
    """Stage results and what they built. Safe to delete while nothing runs."""
    return _from_environment("LEAKLINE_CACHE", "cache")


def toolchain_dir() -> Path:
    """The pinned tools and downloads. Apart from the cache, as an image holds them read-only."""
    return _from_environment("LEAKLINE_TOOLCHAIN", "toolchain")


def example_dir() -> Path:
    """The folder with leakline.yml, hw/ and sw/: inside a wheel, or else the checkout."""
    installed = _PACKAGE / "example"
    return installed if installed.is_dir() else _PACKAGE.parents[1]


def _from_environment(variable: str, default: str) -> Path:
    chosen = os.environ.get(variable)
    return Path(chosen).resolve() if chosen else platformdirs.user_cache_path("leakline") / default
