import os
from pathlib import Path

import pytest
from pipeline_support import Project

from leakline import Cluster, manifest


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(config, items):
    """The pipeline's tests and the service's run side by side. Each set shares what it builds.

    A file of the pipeline's that builds nothing goes to the side that is free first.
    """
    building = {item.path for item in items if "cache" in item.fixturenames}
    for item in items:
        side = item.path.relative_to(config.rootpath).parts[0]
        alone = side == "pipeline" and item.path not in building
        item.add_marker(pytest.mark.xdist_group(item.path.stem if alone else side))


@pytest.fixture(scope="session")
def cache(tmp_path_factory):
    """An empty stage cache, which the whole session shares so that each design is built once.

    Sessions that follow each other share the one in the folder LEAKLINE_TEST_CACHE, if that is set.
    """
    kept = os.environ.get("LEAKLINE_TEST_CACHE")
    folder = (Path(kept) if kept else tmp_path_factory.mktemp("stages")) / "my caché"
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
