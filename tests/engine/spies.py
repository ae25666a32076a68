"""Components that show what a run hands to them."""

from dataclasses import dataclass

import numpy as np

import featqual


def frames_seen(front_end, **options):
    """The run, and each instance's frames as its measures get them."""
    seen = []

    @dataclass(frozen=True)
    class Spy(featqual.CorpusMetric):
        name = "spy"
        higher_is_better = True
        reads = "both"

        def score(self, trial):
            seen[:] = trial.tests.take(np.arange(len(trial.labels)))
            return 0.0

    return featqual.run(features=[front_end], metrics=[Spy], classifiers=[], **options), seen


@dataclass(frozen=True)
class Clock(featqual.FeatureSystem):
    """Each frame's own time, and a constant."""

    name = "clock"
    hop: float = 0.03

    def extract(self, audio, rate):
        times = np.arange(0.02, len(audio) / rate, self.hop)
        return featqual.Frames(np.c_[times, np.full(len(times), 0.1)], times)
