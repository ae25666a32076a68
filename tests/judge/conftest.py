import pytest
from threadpoolctl import threadpool_limits


@pytest.fixture(scope="module", autouse=True)
def one_thread():
    """As in a run. On these small matrices, more threads only wait for each other."""
    with threadpool_limits(1):
        yield
