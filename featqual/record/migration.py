"""Older experiment files, brought up to today's layout in memory."""

import json
import re
from dataclasses import fields
from typing import Any

import numpy as np

from featqual.statistics.instances import InstanceScores

# Format 1's notation, fixed here so that today's is free to change.
_PART = re.compile(r'(?:"[^"]*"|[^+])+')
_SETTING = re.compile(r':([^:=]+)=((?:"[^"]*"|[^:])*)')


def migrate(stored: dict[str, Any], version: int) -> dict[str, Any]:
    """The datasets of a file of this format, as today's format would hold them."""
    for step in (_from_format_1, _from_format_2)[version - 1 :]:
        stored = step(stored)
    return stored


def _from_format_2(stored: dict[str, Any]) -> dict[str, Any]:
    """Format 2 did not say which results are rates of errors, or the ratio of added noise."""
    values = stored["results/value"]
    # ABX was told by its chance level and direction.
    is_error = (stored["results/chance"] == 0.5) & ~stored["results/higher_is_better"]
    if ((values[is_error] < 0) | (values[is_error] > 1)).any():
        measures = np.array(stored["results/measure"])
        is_error &= ~np.isin(measures, measures[(values < 0) | (values > 1)])
    is_error[list(stored.get("classified/result", ()))] = True

    ratios = []
    for text in stored["results/components"]:
        steps = json.loads(text)["condition"]
        is_noise = [step["name"] for step in steps] == ["noise"]
        ratios.append(steps[0]["options"]["snr"] if is_noise else np.nan)
    return stored | {"results/is_error": is_error, "results/snr": np.array(ratios, float)}


def _from_format_1(stored: dict[str, Any]) -> dict[str, Any]:
    """Format 1 knew components by their labels alone, and kept every instance's cost for every class."""
    about, count = stored["about"], len(stored["results/value"])
    about |= {"verdicts": [about["verdict"] | {"condition": stored["results/condition"][0]}]}
    about |= {"cautions": [], "tune": None}
    empty = ("columns/names", "recordings/id", "recordings/path", "recordings/channel", "recordings/digest")
    added: dict[str, Any] = {name: [] for name in empty}
    added |= {f"results/{name}": np.zeros(count, bool) for name in ("discrete", "shuffled", "implied")}
    classified = list(stored.get("classified/result", ()))
    scores = [
        InstanceScores.of(each, stored["instances/label"]) for each in stored.get("classified/costs", ())
    ]
    added |= {
        f"classified/{f.name}": [getattr(each, f.name) for each in scores] for f in fields(InstanceScores)
    }
    confusions = [
        stored["classified/confusion"][classified.index(row)] for row in stored.get("multiclass/result", ())
    ]
    added["multiclass/chance"] = [
        1 - 1 / max(int(np.count_nonzero(each.sum(axis=1))), 2) for each in confusions
    ]

    spelt, chosen = about["provenance"]["components"], about["provenance"]["options"]["normalisers"]
    names = "features", "normaliser", "condition", "kind", "measure", "system"
    rows = list(zip(*(stored[f"results/{name}"] for name in names), strict=True))
    plain = {system for _, normaliser, *_, system in rows if normaliser == "none"}
    added["results/components"] = []
    for row, (features, normaliser, condition, kind, measure, system) in enumerate(rows):
        if kind == "metric" and row in classified and normaliser == "none" and "pool" in spelt["normaliser"]:
            normaliser = "pool"  # which n3 was given, though its row does not say so
        added["results/implied"][row] = normaliser != "none" and (normaliser not in chosen or system in plain)
        components = {
            "features": _parts(features, spelt["features"]),
            "normaliser": _parts(normaliser, spelt["normaliser"]),
            "condition": _noise(condition, about["provenance"]["options"].get("noise")),
            "measure": _parts(measure, spelt[kind]),
        }
        added["results/components"].append(json.dumps(components))
    return stored | added


def _parts(label: str, spelt: dict[str, str]) -> list[dict[str, Any]]:
    """`spelt` gives each label with all its options."""
    return [
        {
            "name": full.partition(":")[0],
            "typed": dict(_SETTING.findall(typed)),
            "options": {key: text if key == "cmvn" else _value(text) for key, text in _SETTING.findall(full)},
        }
        for typed, full in zip(_PART.findall(label), _PART.findall(spelt.get(label, "")), strict=False)
    ]


def _value(text: str) -> Any:
    try:
        return None if text == "none" else json.loads(text)
    except ValueError:
        return text.strip('"')


def _noise(condition: str, path: str | None) -> list[dict[str, Any]]:
    if condition == "clean":
        return []
    options = {"snr": float(condition), "path": None if path == "white" else path}
    return [{"name": "noise", "typed": {"snr": condition}, "options": options}]
