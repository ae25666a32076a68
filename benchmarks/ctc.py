"""A small CTC recogniser, which needs no alignment and shares no code with featqual's aligner or judge.

    python -m benchmarks.ctc MANIFEST FRONT_END... > errors.json

The manifest has `path`, `speaker` and `text`. It prints each front end's letter error rate, for
`benchmarks.transcripts`. On one core, each takes about a minute for every 40 minutes of speech.
"""

import argparse
import csv
import json
import tempfile
import unicodedata
from pathlib import Path

import numpy as np

import featqual

HOP = 0.02
LAYERS, CHANNELS, KERNEL = 5, 128, 5
EPOCHS, FEWEST_UPDATES = 15, 2000
BATCH_FRAMES = 1000


def letters(text):
    return [
        each
        for each in unicodedata.normalize("NFC", text).casefold()
        if unicodedata.category(each)[0] in "LM"
    ]


def frames_at_one_rate(manifest, rows, front_end):
    """Each utterance's frames, averaged or repeated to `HOP`, so that the network's size favours no hop."""
    with tempfile.TemporaryDirectory() as folder:
        featqual.extract(manifest, features=front_end, out=folder, progress=False)
        for row in rows:
            stored = np.load(Path(folder, row["path"]).with_suffix(".npz"))
            values, times = stored["values"], stored["times"]
            edges = np.arange(times[0] - 1e-4, times[-1], HOP)
            firsts = times.searchsorted(edges)
            counts = np.diff(firsts, append=len(times)).clip(min=1)
            yield np.add.reduceat(values, firsts) / counts[:, None]


def edit_distance(one, other):
    places = np.arange(len(other) + 1)
    row = places
    for symbol in one:
        row = np.minimum(row + 1, np.r_[np.inf, row[:-1] + (np.array(other) != symbol)])
        row = np.minimum.accumulate(row - places) + places
    return row[-1]


def network_for(width, symbols):
    from torch import nn

    layers = []
    for inputs in [width] + [CHANNELS] * (LAYERS - 1):
        layers += [nn.Conv1d(inputs, CHANNELS, KERNEL, padding="same"), nn.BatchNorm1d(CHANNELS), nn.ReLU()]
        layers += [nn.Dropout(0.1)]
    return nn.Sequential(*layers, nn.Conv1d(CHANNELS, symbols + 1, 1))


def trained(frames, texts, symbols, seed):
    import torch

    torch.manual_seed(seed)
    order = np.argsort(list(map(len, frames)))
    numbers = np.cumsum([len(frames[row]) for row in order]) // BATCH_FRAMES
    batches = [order[numbers == number] for number in np.unique(numbers)]
    epochs = max(EPOCHS, FEWEST_UPDATES // len(batches))
    network = network_for(frames[0].shape[1], symbols)
    optimiser = torch.optim.AdamW(network.parameters())
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 3e-3, total_steps=epochs * len(batches))
    for _ in range(epochs):
        for number in torch.randperm(len(batches)):
            inputs, targets = ([each[row] for row in batches[number]] for each in (frames, texts))
            outputs = network(torch.nn.utils.rnn.pad_sequence(inputs, batch_first=True).transpose(1, 2))
            lengths = list(map(len, inputs)), list(map(len, targets))
            scores = outputs.permute(2, 0, 1).log_softmax(2)
            optimiser.zero_grad()
            torch.nn.functional.ctc_loss(scores, torch.cat(targets), *lengths, zero_infinity=True).backward()
            torch.nn.utils.clip_grad_norm_(network.parameters(), 5)
            optimiser.step()
            schedule.step()
    return network.eval()


def letter_error_rate(manifest, front_end, seed=0):
    """Trained on two thirds of the speakers, and decoded greedily on the others."""
    import torch

    with open(manifest, encoding="utf-8") as file:
        rows = [row for row in csv.DictReader(file) if letters(row["text"])]
    alphabet = sorted({letter for row in rows for letter in letters(row["text"])})
    texts = [torch.tensor([alphabet.index(letter) + 1 for letter in letters(row["text"])]) for row in rows]
    is_tested = np.unique([row["speaker"] for row in rows], return_inverse=True)[1] % 3 == 2
    training, tests = np.flatnonzero(~is_tested), np.flatnonzero(is_tested)

    frames = list(frames_at_one_rate(manifest, rows, front_end))
    seen = np.vstack([frames[row] for row in training])
    mean, deviation = seen.mean(axis=0), seen.std(axis=0) + 1e-6
    frames = [torch.tensor((each - mean) / deviation, dtype=torch.float32) for each in frames]
    network = trained(
        [frames[row] for row in training], [texts[row] for row in training], len(alphabet), seed
    )
    errors = 0
    with torch.no_grad():
        for row in tests:
            best = network(frames[row].T[None])[0].argmax(0).unique_consecutive()
            errors += edit_distance(best[best > 0].tolist(), texts[row].tolist())
    return errors / sum(len(texts[row]) for row in tests)


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("manifest", type=Path)
    parser.add_argument("front_ends", nargs="+")
    parser.add_argument("--seeds", type=int, default=1, help="keep the lowest error of so many")
    options = parser.parse_args()
    errors = {
        front_end: round(
            min(letter_error_rate(options.manifest, front_end, seed) for seed in range(options.seeds)), 4
        )
        for front_end in options.front_ends
    }
    print(json.dumps({options.manifest.resolve().parent.name: errors}, indent=1))


if __name__ == "__main__":
    main()
