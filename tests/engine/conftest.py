import pytest

from featqual.execution.workers import threads
from tests.engine.tones import write_tones


@pytest.fixture
def tones(tmp_path):
    """Options that read a small corpus of its own."""
    return write_tones(tmp_path / "tones")


@pytest.fixture(scope="module")
def workers():
    with threads(2) as opened:
        yield opened
