"""The `hmm` classifier as docs/judge.md defines it, in plain loops."""

import math
from collections import Counter

import numpy as np


def shares(length, steps):
    """For each step, the share of it that each frame covers."""
    found = [Counter() for _ in range(steps)]
    for tick in range(length * steps):
        found[tick // length][tick // steps] += 1
    return [{frame: ticks / length for frame, ticks in step.items()} for step in found]


def stepped(sequence, steps):
    """Real frames become their means. Units become lists of (frame, share)."""
    parts = [
        [(sequence[frame], share) for frame, share in step.items()] for step in shares(len(sequence), steps)
    ]
    if sequence.dtype == np.int32:
        return parts
    return np.array([sum(frame * share for frame, share in step) for step in parts])


def best_path(costs, jump):
    """The cost and states of the best path through (frames, states) costs."""
    states = range(len(costs[0]))
    paths = [(costs[0][state] + jump * (state > 0), [state]) for state in states]
    for row in costs[1:]:
        paths = [
            min(
                (total + jump * (state - path[-1] not in (0, 1)) + row[state], [*path, state])
                for total, path in paths
            )
            for state in states
        ]
    return min((total + jump * (path[-1] != states[-1]), path) for total, path in paths)


def halves(sequences, labels):
    """Each sequence's half, by a fixed shuffle of how far its middle steps lie from the mean step."""
    frames = np.concatenate(sequences)
    total = np.atleast_2d(np.cov(frames.T, bias=True))
    inverse = np.linalg.inv(total if len(total) <= 64 else np.diag(np.diag(total)))

    def mark(number):
        middle = len(sequences[number]) // 2
        gaps = sequences[number][[middle, -1 - middle]] - frames.mean(axis=0)
        return sum(gap @ inverse @ gap for gap in gaps)

    half_of = {}
    for label in set(labels):
        ranked = sorted((number for number, own in enumerate(labels) if own == label), key=mark)
        tickets = np.random.default_rng(0).random(len(ranked))
        for turn, (_, number) in enumerate(sorted(zip(tickets, ranked, strict=True))):
            half_of[number] = turn % 2
    return [half_of[number] for number in range(len(labels))]


def gaussians(sequences, labels, paths, states):
    """A function from a frame, a class and a state to a cost."""
    frames = np.concatenate(sequences)
    centre, (count, width), sizes = frames.mean(axis=0), frames.shape, Counter(labels)
    held = {}
    for sequence, label, path, half in zip(sequences, labels, paths, halves(sequences, labels), strict=True):
        for frame, state in zip(sequence, path, strict=True):
            held.setdefault((label, half, state), []).append(frame - centre)
    residuals = np.concatenate([np.array(each) - np.mean(each, axis=0) for each in held.values()])
    within, total, floor = (
        residuals.T @ residuals / count,
        np.cov(frames.T, bias=True),
        max(width / count, 1e-3),
    )
    if width <= 64:
        covariance = within + floor * total
    else:
        variances = np.diag(within + floor * total)
        squares = (within - np.diag(np.diag(within))) ** 2 / np.outer(variances, variances)
        share = min(1, width**2 / math.sqrt(count * len(labels)) / squares.sum())
        covariance = (1 - share) * within
        np.fill_diagonal(covariance, variances)
    inverse = np.linalg.inv(covariance)

    means, noise, weights = {}, {}, {}
    for label in sizes:
        for state in range(states):
            parts = []
            for half in (0, 1):
                if whole := [x for each in range(states) for x in held.get((label, half, each), [])]:
                    own = held.get((label, half, state), [])
                    parts.append(((sum(own) + np.mean(whole, axis=0) / 2) / (len(own) + 0.5), len(own) + 0.5))
            weights[label, state] = weight = sum(size for _, size in parts)
            means[label, state] = sum(mean * size for mean, size in parts) / weight
            if len(parts) == 2:
                gap = parts[0][0] - parts[1][0]
                noise[label, state] = gap @ inverse @ gap * parts[0][1] * parts[1][1] / weight**2
    of_one = np.mean([value * sizes[label] for (label, _), value in noise.items()] or 0)
    noise = {key: max(noise.get(key, of_one), width / weights[key]) for key in means}
    length = np.average([mean @ inverse @ mean for mean in means.values()], weights=list(weights.values()))
    signal = max(length - np.average(list(noise.values()), weights=list(weights.values())), 0.05 * length)

    def cost(frame, label, state):
        frame = frame - centre
        gap = frame - means[label, state] * signal / (signal + noise[label, state])
        return (gap @ inverse @ gap - frame @ inverse @ frame) / 2

    return cost


def categoricals(sequences, labels, paths, states):
    counts, sizes = Counter(), Counter()
    for sequence, label, path in zip(sequences, labels, paths, strict=True):
        for step, state in zip(sequence, path, strict=True):
            for holder in (None, label, (label, state)):
                sizes[holder] += 1
                for frame, share in step:
                    for unit in enumerate(frame):
                        counts[holder, unit] += share

    def cost(step, label, state):
        total = 0
        for frame, share in step:
            for unit in enumerate(frame):
                if of_all := counts[None, unit] / sizes[None]:
                    of_class = counts[label, unit] / sizes[label]
                    of_state = (counts[(label, state), unit] + of_class) / (sizes[label, state] + 1)
                    total -= share * math.log(
                        (0.2 * of_state + 0.1 * of_class + 0.7 * of_all) / (0.7 * of_all)
                    )
        return total

    return cost


def class_costs(sequences, labels, tests, states, rounds, jump, steps):
    estimate = categoricals if sequences[0].dtype == np.int32 else gaussians
    sequences, tests = ([stepped(sequence, steps) for sequence in side] for side in (sequences, tests))

    def best(sequence, label):
        return best_path([[cost(step, label, state) for state in range(states)] for step in sequence], jump)

    paths = [[int((step + 0.5) * states / steps) for step in range(steps)] for _ in sequences]
    cost = estimate(sequences, labels, paths, states)
    for _ in range(rounds):
        paths = [best(sequence, label)[1] for sequence, label in zip(sequences, labels, strict=True)]
        cost = estimate(sequences, labels, paths, states)
    return [[best(sequence, label)[0] / steps for label in range(max(labels) + 1)] for sequence in tests]
