"""The limit on BLAS's threads."""

import os
import subprocess
import sys

LATE_LIBRARY = """
import numpy
from threadpoolctl import threadpool_info
from featqual.execution.workers import one_blas_thread

with one_blas_thread():
    pass
import scipy.linalg
with one_blas_thread():
    print(*{pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"})
"""


def test_a_library_that_is_loaded_after_one_run_is_limited_in_the_next():
    environment = os.environ | {"OPENBLAS_NUM_THREADS": "2"}
    assert subprocess.check_output([sys.executable, "-c", LATE_LIBRARY], env=environment).split() == [b"1"]
