"""From the options to a plan: every front end with every normaliser and measure, in every condition."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any, Literal

from featqual.cache.identity import identity
from featqual.components.chain import Chain
from featqual.components.errors import InputError
from featqual.components.frontend import FrontEnd
from featqual.components.measures import DETECTION_ERRORS, ErrorKind
from featqual.components.options import to_text
from featqual.procedures import defaults
from featqual.procedures.options import ExperimentOptions
from featqual.procedures.plan import ChosenMeasure, Plan, System
from featqual.registry import Kind, Named, Registry, create, resolve
from featqual.registry.resolution import NOTHING, Choices

MOST_RESULTS = 100_000
SNR_LIMIT = 100
"""In dB, on either side of zero."""


def make_plan(options: ExperimentOptions, registry: Registry, given_features: Sequence[str] = ()) -> Plan:
    """The plan that these options ask for.

    `given_features` are the labels of frames that the user gave. They take the place of front ends.
    """
    front_ends: list[Named[FrontEnd]] = []
    if not given_features:
        front_ends = choose_components("features", options.features, defaults.FEATURES, registry)
    features = given_features or [front_end.label for front_end in front_ends]
    normalisers = _without_repeats(resolve("normaliser", options.normalisers, registry)) or [NOTHING]
    classifiers = _choose_measures("classifier", options.classifiers, defaults.JUDGE, registry)
    default_metrics = "none" if classifiers else defaults.METRICS_WITHOUT_JUDGE
    measures = _choose_measures("metric", options.metrics, default_metrics, registry) + classifiers
    conditions = _choose_conditions(options, registry)

    if not features:
        raise InputError("--features is empty. Name a front end, such as mfcc.")
    if not measures:
        raise InputError("--metric and --classifier are both none, so there is nothing to measure. Name one.")
    if (options.by in DETECTION_ERRORS or options.false_alarms) and not classifiers:
        raise InputError(f"Detection needs a classifier. Add one, such as --classifier {defaults.JUDGE}.")
    if options.by not in (None, "pair") and not classifiers:
        raise InputError(
            f"--by {options.by} needs a classifier. Add one, such as --classifier {defaults.JUDGE}."
        )
    result_count = len(features) * len(normalisers) * len(measures) * len(conditions)
    if result_count > MOST_RESULTS:
        raise InputError(
            f"This grid has {result_count:,} results; the limit is {MOST_RESULTS:,}. Narrow the ranges."
        )
    if any(condition.component.steps for condition in conditions):
        _require_audio(front_ends)

    unit_metrics: tuple[ChosenMeasure, ...] = ()
    if options.metrics is None:
        notation = defaults.GIVEN_UNIT_METRICS if given_features else defaults.UNIT_METRICS
        unit_metrics = _choose_measures("metric", None, notation, registry)
    classifiers_error: ErrorKind = classifiers[0].scored.verdict_error if classifiers else "pair"
    return Plan(
        systems=[System(label, normaliser, measures) for label in features for normaliser in normalisers],
        front_ends={front_end.label: front_end for front_end in front_ends},
        conditions=conditions,
        matched=options.matched,
        implied_normaliser=resolve("normaliser", defaults.NORMALISER, registry)[0],
        by=options.by or classifiers_error,
        unit_metrics=unit_metrics,
    )


def choose_components(
    kind: Kind, choices: Choices | None, default: str, registry: Registry
) -> list[Named[Any]]:
    """The components that `choices` name, or `default` if it is None, once each. `none` names nothing."""
    resolved = resolve(kind, default if choices is None else choices, registry)
    return _without_repeats(named for named in resolved if named.component is not None)


def _without_repeats(resolved: Iterable[Named[Any]]) -> list[Named[Any]]:
    """One of whatever was asked for twice. Different objects that are spelt alike get a number."""
    by_label: dict[str, Named[Any]] = {}
    for named in resolved:
        label = named.label
        number = 1
        while label in by_label and not _are_same(by_label[label], named):
            if named.has_own_name or by_label[label].has_own_name:
                raise InputError(f"Two front ends are called '{label}'. Give each a name of its own.")
            number += 1
            label = f"{named.label} #{number}"
        by_label.setdefault(label, replace(named, label=label))
    return list(by_label.values())


def _are_same(first: Named[Any], second: Named[Any]) -> bool:
    return second.component is None or identity(first.component) == identity(second.component)


def _choose_measures(
    kind: Literal["metric", "classifier"], choices: Choices | None, default: str, registry: Registry
) -> tuple[ChosenMeasure, ...]:
    measures = []
    for named in choose_components(kind, choices, default, registry):
        typed = named.component
        scored = create("classifier", typed.error_of, registry) if typed.error_of else typed
        measures.append(ChosenMeasure(named.label, named.specs, kind, typed, scored))
    return tuple(measures)


def _require_audio(front_ends: Sequence[Named[FrontEnd]]) -> None:
    for front_end in front_ends:
        if not all(part.system.reads_audio for part in front_end.component.parts):
            raise InputError(
                f"{front_end.label} reads no audio, so --condition and --snr cannot reach it. Drop one."
            )


def _choose_conditions(options: ExperimentOptions, registry: Registry) -> list[Named[Chain]]:
    """Those of `--condition`, then those of its short form, `--snr` with `--noise`."""
    conditions = resolve("condition", options.conditions or (), registry)
    ratios = [_parse_ratio(word) for text in options.snr or () for word in text.split(",") if word.strip()]
    if options.snr is not None and not ratios:
        raise InputError("--snr is empty. Give ratios in dB, as in --snr clean,20,10.")
    is_white = options.noise.lower() == "white"
    if not is_white and set(ratios) <= {"clean"}:
        raise InputError("--noise has no effect without --snr. Add a ratio, as in --snr clean,10.")
    noise = defaults.NOISE if is_white else defaults.RECORDED_NOISE
    for ratio in ratios:
        notation = "clean" if ratio == "clean" else noise.format(ratio=ratio, path=to_text(options.noise))
        (condition,) = resolve("condition", notation, registry)
        conditions.append(replace(condition, label=ratio))
    if options.matched and not any(condition.component.steps for condition in conditions):
        raise InputError("--matched has no effect on clean audio. Add one such as --condition telephone.")
    return _without_repeats(conditions or resolve("condition", "clean", registry))


def _parse_ratio(word: str) -> str:
    """`clean`, or the number of dB in its shortest spelling."""
    text = word.strip().lower()
    if text == "clean":
        return text
    refusal = InputError(f"--snr takes clean, or dB from -{SNR_LIMIT} to {SNR_LIMIT}, not '{word}'.")
    try:
        ratio = float(text.removesuffix("db"))
    except ValueError:
        raise refusal from None
    if not -SNR_LIMIT <= ratio <= SNR_LIMIT:
        raise refusal
    return "0" if ratio == 0 else f"{ratio:g}"  # never "-0"
