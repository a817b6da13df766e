"""Installs conda-forge packages: ``python conda_main.py PREFIX CACHE SPEC...``.

It is a program of its own so that killing it stops rattler's threads, which would otherwise go on
writing after Ctrl-C has released the lock.
"""

import asyncio
import os
import sys
from pathlib import Path

import rattler
from rattler.networking import Client, RetryMiddleware


async def install(prefix: Path, cache: Path, specs: list[str]) -> None:
    # rattler trusts SSL_CERT_FILE and the system's store, and follows the proxy variables.
    client = Client([RetryMiddleware()])
    records = await rattler.solve(
        [os.environ.get("LEAKLINE_CONDA_CHANNEL") or "conda-forge"],
        specs,
        gateway=rattler.Gateway(cache / "index", client=client),
        virtual_packages=rattler.VirtualPackage.detect(),
    )
    await rattler.install(
        records,
        prefix,
        cache_dir=cache / "packages",
        client=client,
        execute_link_scripts=False,
        show_progress=False,
    )


def main() -> None:
    prefix, cache, *specs = sys.argv[1:]
    status = 0
    try:
        asyncio.run(install(Path(prefix), Path(cache), specs))
    except Exception as error:  # rattler's exceptions have no base class of their own.
        print(error, flush=True)
        status = 1
    # rattler's threads can crash an interpreter that shuts down in the ordinary way.
    os._exit(status)


if __name__ == "__main__":
    main()
