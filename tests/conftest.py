import gc
import os
from pathlib import Path

import pytest
from hypothesis import settings

from tests.support import SHARED

settings.register_profile("quick", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("quick")


def pytest_collection_finish():
    """Spares the garbage collector the tests and the libraries that they imported."""
    gc.freeze()


@pytest.fixture(scope="session", autouse=True)
def private_folders(tmp_path_factory):
    """Keeps fixtures of any scope away from the user's own cache and corpora."""
    os.environ["FEATQUAL_CACHE"] = str(tmp_path_factory.mktemp("cache"))
    os.environ["FEATQUAL_DATA"] = str(SHARED / "corpora")


@pytest.fixture(autouse=True)
def fresh_folders(tmp_path_factory, tmp_path, monkeypatch):
    """Each test starts in an empty folder, with an empty cache."""
    monkeypatch.setenv("FEATQUAL_CACHE", str(tmp_path_factory.mktemp("cache")))
    monkeypatch.chdir(Path(tmp_path))
