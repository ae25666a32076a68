"""The conditions that `--condition` and its short form, `--snr` with `--noise`, ask for."""

from dataclasses import replace

from featqual.components.chain import Chain
from featqual.components.errors import InputError
from featqual.components.options import to_text
from featqual.procedures.options import ExperimentOptions
from featqual.registry import Named, Registry, resolve

SNR_LIMIT = 100


def chosen_conditions(options: ExperimentOptions, registry: Registry) -> list[Named[Chain]]:
    named = resolve("condition", options.conditions or (), registry)
    ratios = [_ratio(word) for each in options.snr or () for word in each.split(",") if word.strip()]
    if options.snr is not None and not ratios:
        raise InputError("--snr is empty. Give ratios in dB, as in --snr clean,20,10.")
    source = "" if options.noise.lower() == "white" else f":path={to_text(options.noise)}"
    if source and set(ratios) <= {"clean"}:
        raise InputError("--noise has no effect without --snr. Add a ratio, as in --snr clean,10.")
    for ratio in ratios:
        (condition,) = resolve(
            "condition", ratio if ratio == "clean" else f"noise:snr={ratio}{source}", registry
        )
        named.append(replace(condition, label=ratio))
    if options.matched and not any(each.component.steps for each in named):
        raise InputError("--matched has no effect on clean audio. Add one such as --condition telephone.")
    return named or resolve("condition", "clean", registry)


def _ratio(word: str) -> str:
    text = word.strip().lower()
    try:
        if text == "clean":
            return text
        if abs(ratio := float(text.removesuffix("db"))) <= SNR_LIMIT:
            return f"{ratio + 0.0:g}"  # no minus zero
    except ValueError:
        pass
    raise InputError(f"--snr takes clean, or dB from -{SNR_LIMIT} to {SNR_LIMIT}, not '{word}'.")
