"""Older experiment files, brought up to today's layout in memory."""

import json
import re
from dataclasses import fields
from typing import Any

import numpy as np

from featqual.scoring.outcome import InstanceScores

# Format 1's notation, fixed here so that today's is free to change.
_PART = re.compile(r'(?:"[^"]*"|[^+])+')
_SETTING = re.compile(r':([^:=]+)=((?:"[^"]*"|[^:])*)')


def migrate(stored: dict[str, Any], version: int) -> dict[str, Any]:
    """The datasets of a file of this format, as today's format would hold them."""
    if version < 2:
        stored = _from_format_1(stored)
    if version < 3:
        stored = _with_front_ends(_from_format_2(stored))
    return stored


def _from_format_2(stored: dict[str, Any]) -> dict[str, Any]:
    """Format 2 did not say which results are rates of errors or bit rates, or the ratio of added noise.

    Nothing in it tells the frames' size, or the instances' neighbours.
    """
    values = stored["results/value"]
    # ABX was told by its chance level and direction.
    is_error = (stored["results/chance"] == 0.5) & ~stored["results/higher_is_better"]
    measures = np.array(stored["results/measure"])
    beyond_a_share = measures[(values < 0) | (values > 1)]
    is_error &= ~np.isin(measures, beyond_a_share)
    is_error[list(stored.get("classified/result", ()))] = True

    is_bit_rate = []
    ratios = []
    for text in stored["results/components"]:
        components = json.loads(text)
        is_bit_rate.append([measure["name"] for measure in components["measure"]] == ["bitrate"])
        steps = components["condition"]
        is_noise = [step["name"] for step in steps] == ["noise"]
        ratios.append(steps[0]["options"]["snr"] if is_noise else np.nan)
    return stored | {
        "results/is_error": is_error,
        "results/is_bit_rate": is_bit_rate,
        "results/snr": np.array(ratios, float),
        "results/dimensions": np.zeros(len(values), int),
        "results/frame_rate": np.full(len(values), np.nan),
        "results/false_alarms": np.full(len(values), np.nan),
        "neighbour_margins": np.full(len(stored["instances/label"]), np.nan, np.float32),
    }


def _with_front_ends(stored: dict[str, Any]) -> dict[str, Any]:
    """Format 2 kept no fit, and knew a front end by its options alone."""
    about = stored["about"]
    labels = list(about["provenance"]["components"]["features"])
    as_published = about["provenance"]["options"].get("reader") == "item"
    corpus = about["corpus"] | {"as_published": as_published, "aligned": None}
    added = {
        "about": about | {"corpus": corpus},
        "front_ends/features": labels,
        "front_ends/rebuildable": np.ones(len(labels), bool),
    }
    for name in ("shift_and_scale", "origin", "centres"):
        added[f"front_ends/{name}/values"] = np.empty(0)
        added[f"front_ends/{name}/sizes"] = np.zeros(len(labels), np.int64)
    return stored | added


def _from_format_1(stored: dict[str, Any]) -> dict[str, Any]:
    """Format 1 knew components by their labels alone, and kept every instance's cost for every class."""
    about = stored["about"]
    verdict = about["verdict"] | {"condition": stored["results/condition"][0]}
    count = len(stored["results/value"])
    return stored | {
        "about": about | {"verdicts": [verdict], "cautions": [], "tune": None},
        "columns/names": [],
        "recordings/id": [],
        "recordings/path": [],
        "recordings/channel": [],
        "recordings/digest": [],
        "results/discrete": np.zeros(count, bool),
        "results/shuffled": np.zeros(count, bool),
        **_derive_scores(stored),
        **_derive_components(stored),
    }


def _derive_scores(stored: dict[str, Any]) -> dict[str, Any]:
    """Each instance's scores from its costs, and the multi-class chance from the confusions."""
    labels = stored["instances/label"]
    all_scores = [InstanceScores.of(costs, labels) for costs in stored.get("classified/costs", ())]
    derived = {
        f"classified/{field.name}": [getattr(scores, field.name) for scores in all_scores]
        for field in fields(InstanceScores)
    }
    classified = list(stored.get("classified/result", ()))
    derived["multiclass/chance"] = []
    for row in stored.get("multiclass/result", ()):
        confusion = stored["classified/confusion"][classified.index(row)]
        tested_classes = int(np.count_nonzero(confusion.sum(axis=1)))
        derived["multiclass/chance"].append(1 - 1 / max(tested_classes, 2))
    return derived


def _derive_components(stored: dict[str, Any]) -> dict[str, Any]:
    """Each result's components, and whether its normaliser was implied, from its labels."""
    notations = stored["about"]["provenance"]["components"]
    options = stored["about"]["provenance"]["options"]
    classified = set(stored.get("classified/result", ()))
    names = ("features", "normaliser", "condition", "kind", "measure", "system")
    rows = list(zip(*(stored[f"results/{name}"] for name in names), strict=True))
    systems_without_normaliser = {system for _, normaliser, *_, system in rows if normaliser == "none"}
    implied = []
    components = []
    for row, (features, normaliser, condition, kind, measure, system) in enumerate(rows):
        is_error_metric = kind == "metric" and row in classified
        if is_error_metric and normaliser == "none" and "pool" in notations["normaliser"]:
            normaliser = "pool"  # n3 was given it, though its row does not say so
        was_chosen = normaliser in options["normalisers"] and system not in systems_without_normaliser
        implied.append(normaliser != "none" and not was_chosen)
        parts = {
            "features": _parts(features, notations["features"]),
            "normaliser": _parts(normaliser, notations["normaliser"]),
            "condition": _noise(condition, options.get("noise")),
            "measure": _parts(measure, notations[kind]),
        }
        components.append(json.dumps(parts))
    return {"results/implied": implied, "results/components": components}


def _parts(label: str, notations: dict[str, str]) -> list[dict[str, Any]]:
    """The components that a label joins. `notations` gives each label with all its options."""
    parts = []
    for typed, full in zip(_PART.findall(label), _PART.findall(notations.get(label, "")), strict=False):
        # cmvn=none is a scope's name, and no missing value.
        options = {key: text if key == "cmvn" else _value(text) for key, text in _SETTING.findall(full)}
        parts.append(
            {"name": full.partition(":")[0], "typed": dict(_SETTING.findall(typed)), "options": options}
        )
    return parts


def _value(text: str) -> Any:
    """An option's value as JSON, from its notation."""
    try:
        return None if text == "none" else json.loads(text)
    except ValueError:
        return text.strip('"')


def _noise(condition: str, path: str | None) -> list[dict[str, Any]]:
    """A condition of format 1 was clean, or a signal-to-noise ratio."""
    if condition == "clean":
        return []
    options = {"snr": float(condition), "path": None if path == "white" else path}
    return [{"name": "noise", "typed": {"snr": condition}, "options": options}]
