import shutil

import pytest

from webapp.server.runtime import prepare, runtime_folder
from webapp.settings import Settings


@pytest.fixture(scope="session")
def offline_folder(program, pytestconfig, tmp_path_factory):
    """What `woundroll offline` fetches. pytest's cache keeps it, and .ci/run fills it beside the other installs."""
    program("npm")
    cache = getattr(pytestconfig, "cache", None)
    folder = cache.mkdir("offline") if cache else tmp_path_factory.mktemp("offline")
    prepare(runtime_folder(Settings(offline_folder=folder)))
    return folder


@pytest.fixture
def own_offline_folder(offline_folder, tmp_path):
    return shutil.copytree(offline_folder, tmp_path / "offline")
