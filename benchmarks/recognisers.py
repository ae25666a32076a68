"""Two ordinary recognisers, which the judge should rank front ends like. They use nothing of featqual.

Each takes training sequences, their labels from 0 up, and test sequences, and returns the tests' labels.
"""

import numpy as np

STATES, GAUSSIANS, ROUNDS, VARIANCE_FLOOR = 6, 2, 6, 0.01
CHANNELS, EPOCHS, BATCH = 64, 30, 32


def cnn(training, labels, tests, seed=0):
    """Three dilated convolutions, then mean and max pooling over time."""
    import torch
    from torch import nn

    torch.manual_seed(seed)
    widths = training[0].shape[1], CHANNELS, CHANNELS
    convolutions = nn.ModuleList(
        nn.Conv1d(width, CHANNELS, 5, dilation=dilation, padding="same")
        for width, dilation in zip(widths, (1, 2, 4), strict=True)
    )
    output = nn.Sequential(nn.Dropout(0.2), nn.Linear(2 * CHANNELS, int(labels.max()) + 1))

    def scores(sequences):
        hidden, inside = map(torch.from_numpy, padded(sequences))
        hidden, inside = hidden.transpose(1, 2), inside[:, None]
        for convolution in convolutions:
            hidden = convolution(hidden).relu() * inside
        return output(torch.cat([hidden.sum(2) / inside.sum(2), hidden.amax(2)], 1))

    optimiser = torch.optim.AdamW([*convolutions.parameters(), *output.parameters()])
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 3e-3, EPOCHS * -(-len(training) // BATCH))
    targets = torch.as_tensor(labels, dtype=torch.long)
    for _ in range(EPOCHS):
        for batch in torch.randperm(len(training)).split(BATCH):
            optimiser.zero_grad()
            nn.functional.cross_entropy(scores([training[each] for each in batch]), targets[batch]).backward()
            optimiser.step()
            schedule.step()
    output.eval()
    with torch.no_grad():
        batches = (tests[start : start + BATCH] for start in range(0, len(tests), BATCH))
        return torch.cat([scores(batch).argmax(1) for batch in batches]).numpy()


def gmm_hmm(training, labels, tests):
    """For each class, left-to-right states of diagonal Gaussian mixtures, by Viterbi training."""
    training, tests = ([stretched(each) for each in side] for side in (training, tests))
    frames, inside = padded(tests)
    scores = []
    for label in range(labels.max() + 1):
        mixtures = train_states([training[index] for index in np.flatnonzero(labels == label)])
        scores.append(viterbi(state_scores(frames[inside], mixtures), inside)[0])
    return np.argmax(scores, axis=0)


def stretched(sequence):
    steps = max(len(sequence), STATES)
    return sequence[np.arange(steps) * len(sequence) // steps]


def padded(sequences):
    """(n, longest, p) frames, and the mask of those that are real."""
    lengths = np.array([len(each) for each in sequences])
    inside = np.arange(lengths.max()) < lengths[:, None]
    frames = np.zeros((*inside.shape, sequences[0].shape[1]), np.float32)
    frames[inside] = np.concatenate(sequences)
    return frames, inside


def train_states(sequences):
    frames, inside = np.concatenate(sequences).astype(float), padded(sequences)[1]
    path = np.concatenate([np.arange(len(each)) * STATES // len(each) for each in sequences])
    mixtures = [first_mixture(frames[path == state]) for state in range(STATES)]
    for _ in range(ROUNDS):
        path = viterbi(state_scores(frames, mixtures), inside)[1]
        mixtures = [improved(each, frames[path == state]) for state, each in enumerate(mixtures)]
    return mixtures


def first_mixture(frames):
    """Weights, means and variances: one Gaussian, split along its deviations."""
    variance = frames.var(axis=0) + VARIANCE_FLOOR
    means = frames.mean(axis=0) + np.linspace(-0.2, 0.2, GAUSSIANS)[:, None] * np.sqrt(variance)
    return np.full(GAUSSIANS, 1 / GAUSSIANS), means, np.tile(variance, (GAUSSIANS, 1))


def improved(mixture, frames):
    """Two steps of expectation-maximisation."""
    for _ in range(2):
        scores = gaussian_scores(frames, mixture)
        shares = np.exp(scores - np.logaddexp.reduce(scores)) + 1e-6
        counts = shares.sum(axis=1, keepdims=True)
        means = shares @ frames / counts
        mixture = counts[:, 0] / counts.sum(), means, shares @ frames**2 / counts - means**2 + VARIANCE_FLOOR
    return mixture


def gaussian_scores(frames, mixture):
    """(Gaussians, frames) weighted log densities, less a constant."""
    weights, means, variances = mixture
    constants = np.log(weights) - (means**2 / variances + np.log(variances)).sum(axis=1) / 2
    return constants[:, None] + (means / variances) @ frames.T - (0.5 / variances) @ frames.T**2


def state_scores(frames, mixtures):
    return np.stack([np.logaddexp(*gaussian_scores(frames, each)) for each in mixtures], axis=1)


def viterbi(scores, inside):
    """Each sequence's best score, and each frame's state on that path."""
    count, longest = inside.shape
    emissions = np.zeros((count, longest, STATES))
    emissions[inside] = scores
    best = np.full((count, STATES + 1), -np.inf)
    best[:, 1] = emissions[:, 0, 0]
    advanced = np.zeros(emissions.shape, bool)
    for time in range(1, longest):
        live = inside[:, time, None]
        advanced[:, time] = live & (best[:, :-1] > best[:, 1:])
        best[:, 1:] = np.where(advanced[:, time], best[:, :-1], best[:, 1:]) + emissions[:, time]
    path, state = np.empty(inside.shape, int), np.full(count, STATES - 1)
    for time in reversed(range(longest)):
        path[:, time] = state
        state = state - advanced[np.arange(count), time, state]
    return best[:, -1], path[inside]


def error(recogniser, sequences, labels, splits):
    """Multi-class error, as a mean over classes, with frames standardised on each training side.

    `splits` holds (training, tests) pairs of indices.
    """
    wrong = np.full(len(labels), np.nan)
    for training, tests in splits:
        frames = np.concatenate([sequences[index] for index in training])
        mean, deviation = frames.mean(axis=0), frames.std(axis=0) + 1e-8
        sides = [[(sequences[index] - mean) / deviation for index in side] for side in (training, tests)]
        classes, codes = np.unique(labels[training], return_inverse=True)
        wrong[tests] = classes[recogniser(sides[0], codes, sides[1])] != labels[tests]
    tested = ~np.isnan(wrong)
    return float(np.mean([wrong[tested & (labels == label)].mean() for label in np.unique(labels[tested])]))
