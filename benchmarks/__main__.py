"""Every side-by-side timing, as one table."""

from itertools import chain

from benchmarks import abx, features, hmm, pairs, runs, trace
from benchmarks.timing import show

show(chain.from_iterable(module.rows() for module in (pairs, hmm, abx, features, trace, runs)))
