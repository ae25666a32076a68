"""The definitions as plain loops over a matrix of every pair's value."""

import math
from statistics import fmean


def share(column, a, b):
    return column[a] >= 0 and column[a] == column[b]


def may_refer(codes, test, reference):
    barred = share(codes.item, test, reference) or share(codes.origin, test, reference)
    return codes.fold[test] >= 0 and codes.fold[test] != codes.fold[reference] and not barred


def class_costs(matrix, codes, k, tests, references):
    costs = {}
    for test in tests:
        by_class = {}
        for reference in references:
            if may_refer(codes, test, reference):
                by_class.setdefault(codes.label[reference], []).append(matrix[test][reference])
        costs[test] = {label: fmean(sorted(each)[:k]) for label, each in by_class.items()}
    return costs


def errors(costs_by_test, codes):
    """Pair error and multi-class error."""
    pairs, classes = {}, {}
    for test, costs in costs_by_test.items():
        own = codes.label[test]
        if own not in costs or len(costs) == 1:
            continue
        for other in costs.keys() - {own}:
            wrong = 0.5 if costs[own] == costs[other] else float(costs[own] > costs[other])
            pairs.setdefault((own, other), []).append(wrong)
        lowest = [label for label in costs if costs[label] == min(costs.values())]
        classes.setdefault(own, []).append(1 - (own in lowest) / len(lowest))
    return mean_of_means(pairs), mean_of_means(classes)


def metric_mean(matrix, codes, members):
    pairs = {}
    for a in members:
        for b in members:
            compared = min(codes.fold[a], codes.fold[b]) >= 0 and not share(codes.origin, a, b)
            if compared and codes.label[a] != codes.label[b] and not math.isnan(matrix[a][b]):
                pairs.setdefault(frozenset((codes.label[a], codes.label[b])), []).append(matrix[a][b])
    return mean_of_means(pairs)


def mean_of_means(groups):
    return fmean(map(fmean, groups.values())) if groups else math.nan
