"""Turns options dataclasses into a command's flags."""

import inspect
from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import Annotated, Any, get_origin

import typer

from featqual.components.options import Flag, Option, describe_options

Command = Callable[..., None]
PluginFiles = Annotated[
    list[Path] | None,
    typer.Option("--plugin", metavar="FILE.py", help="Load a plugin that is not installed."),
]


def with_flags(*holders: type, **defaults: str) -> Callable[[Command], Command]:
    """Give a command one flag for each field. Its first parameter gets those that were typed, unchecked.

    `defaults` are the command's own, as `--help` shows them.
    """
    options = {name: (each, holder) for holder in holders for name, each in describe_options(holder).items()}

    def decorate(command: Command) -> Command:
        @wraps(command)
        def with_given(**typed: Any) -> None:
            given = {name: value for name in options if (value := typed.pop(name)) is not None}
            # A switch flips its field's default.
            flipped = {name: options[name][0].default == "false" for name in given if given[name] is True}
            command(given | flipped, **typed)

        own = list(inspect.signature(command).parameters.values())[1:]
        parameters = [
            *(_parameter(*each, defaults.get(name)) for name, each in options.items()),
            *(each.replace(kind=inspect.Parameter.KEYWORD_ONLY) for each in own),
        ]
        with_given.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
        with_given.__annotations__ = {each.name: each.annotation for each in parameters}
        return with_given

    return decorate


def _parameter(option: Option, holder: type, default: str | None) -> inspect.Parameter:
    flag = option.flag or Flag()

    def complete(incomplete: str) -> list[str]:
        done, comma, _ = incomplete.rpartition(",")
        offers = (done + comma + each for each in (flag.complete() if flag.complete else ()))
        return [offer for offer in offers if offer.startswith(incomplete)]

    is_switch, repeats = option.kinds == (bool,), get_origin(option.kinds[0]) is tuple
    plain_default = not (is_switch or repeats or option.default == "none") and option.default
    declaration = typer.Option(
        *option.spellings,
        help=option.help,
        metavar=flag.metavar,
        show_default=default or flag.default or plain_default or False,
        autocompletion=complete if flag.complete else None,
        rich_help_panel=holder.__name__.removesuffix("Options"),
    )
    typed = bool | None if is_switch else list[str] | None if repeats else str | None
    return inspect.Parameter(
        option.name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=Annotated[typed, declaration]
    )
