import os
from pathlib import Path

import pytest
from pipeline_support import Project

from leakline import Cluster, manifest


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(config, items):
    """The service's tests stay together, as they share a service, and go first, being the longest.

    Each file of the pipeline's goes to the process that is free first.
    """

    def group(item):
        return "api" if item.path.is_relative_to(config.rootpath / "api") else item.path.stem

    items.sort(key=lambda item: group(item) != "api")
    for item in items:
        item.add_marker(pytest.mark.xdist_group(group(item)))


@pytest.fixture(scope="session")
def cache(tmp_path_factory):
    """An empty stage cache, which the whole session shares so that each design is built once.

    Sessions that follow each other share the one in the folder LEAKLINE_TEST_CACHE, if that is set.
    """
    own = tmp_path_factory.getbasetemp()
    shared = own.parent if "PYTEST_XDIST_WORKER" in os.environ else own
    folder = Path(os.environ.get("LEAKLINE_TEST_CACHE") or shared / "stages") / "my caché"
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("LEAKLINE_CACHE", str(folder))
        yield folder


@pytest.fixture(scope="session")
def cluster(cache):
    with Cluster.local(2) as started:
        yield started


@pytest.fixture
def project(tmp_path, cluster):
    return Project(tmp_path / "my projéct", cluster)


@pytest.fixture
def load(tmp_path):
    def load(text, **others):
        for name, content in {"leakline": text, **others}.items():
            (tmp_path / f"{name}.yml").write_text(content)
        return manifest.load(tmp_path, tmp_path)

    return load
