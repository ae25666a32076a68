"""Every side-by-side timing, as one table."""

from itertools import chain

from benchmarks import abx, aligner, corpus_scale, features, hmm, pairs, runs, trace
from benchmarks.timing import show

MODULES = pairs, hmm, abx, features, trace, aligner, runs, corpus_scale
show(chain.from_iterable(module.rows() for module in MODULES))
