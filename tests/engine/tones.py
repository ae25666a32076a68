"""A small corpus of noisy tones, and ways to compare experiments on it."""

import numpy as np

from tests.support import write_audio

RATE = 8000
PATTERN = "{label}_{speaker}_{take}.wav"


def tone(random, label, speaker, spread=1.05):
    time = np.arange(int(RATE * random.uniform(0.12, 0.2))) / RATE
    frequency = 500 * 1.25**label * spread**speaker * random.uniform(0.9, 1.1)
    return 0.2 * np.sin(2 * np.pi * frequency * time) + 0.05 * random.standard_normal(len(time))


def write_tones(folder, classes=3, speakers=5, takes=4, spread=1.05):
    random = np.random.default_rng(1)
    folder.mkdir(parents=True, exist_ok=True)
    for label, speaker, take in np.ndindex(classes, speakers, takes):
        write_audio(folder / f"c{label}_s{speaker}_{take}.wav", tone(random, label, speaker, spread), RATE)
    return {"corpus": str(folder), "pattern": PATTERN}


def flags(options):
    return [word for name, value in options.items() for word in (f"--{name.replace('_', '-')}", str(value))]


def figures(experiment):
    """Every number of an experiment or its JSON document, for comparing two exactly."""
    return (experiment if isinstance(experiment, dict) else experiment.to_dict())["results"]


def values(experiment):
    return [result.estimate.value for result in experiment.results]
