"""Turns options dataclasses into a command's flags."""

import inspect
from collections.abc import Callable, Collection, Iterable
from functools import wraps
from pathlib import Path
from typing import Annotated, Any, get_origin

import typer
from typer.core import TyperCommand

from featqual.components.base import defining_class
from featqual.components.options import FIRST_SECTION, Flag, Option, describe_options

Command = Callable[..., None]
PluginFiles = Annotated[
    list[Path] | None,
    typer.Option("--plugin", metavar="FILE.py", help="Load a plugin that is not installed."),
]


class SectionedCommand(TyperCommand):
    """A command whose `--help` has its flags under headings, with those that most people need first."""

    def format_options(self, ctx: Any, formatter: Any) -> None:
        sections: dict[str, list[tuple[str, str]]] = {"Arguments": [], FIRST_SECTION: []}
        for parameter in sorted(self.get_params(ctx), key=lambda parameter: parameter.name != "corpus"):
            if record := parameter.get_help_record(ctx):
                heading = "Arguments" if parameter.param_type_name == "argument" else "Output"
                sections.setdefault(getattr(parameter, "rich_help_panel", None) or heading, []).append(record)
        for heading, records in sections.items():
            if records:
                with formatter.section(heading):
                    formatter.write_dl(records)


def with_flags(
    *options_classes: type, without: Collection[str] = (), **shown_defaults: str
) -> Callable[[Command], Command]:
    """Give a command one flag for each field of these dataclasses, but for those that it does `without`.

    The command's first parameter gets a dict of those that were typed, unchecked. `shown_defaults` gives, by
    field, what `--help` shows where this command's default is not the field's.
    """
    options: dict[str, Option] = {}
    help_panels: dict[str, str] = {}
    for options_class in options_classes:
        for name, option in describe_options(options_class).items():
            if name not in without:
                options[name] = option
                help_panels[name] = _section(options_class, option)

    def decorate(command: Command) -> Command:
        @wraps(command)
        def with_given(**arguments: Any) -> None:
            given = {}
            for name, option in options.items():
                value = arguments.pop(name)
                if value is True:  # a switch flips its field's default
                    given[name] = option.default == "false"
                elif value is not None:
                    given[name] = value
            command(given, **arguments)

        # typer reads a command's flags from its signature.
        parameters = [
            _parameter(option, help_panels[name], shown_defaults.get(name))
            for name, option in options.items()
        ]
        _, *other_parameters = inspect.signature(command).parameters.values()
        parameters += [
            parameter.replace(kind=inspect.Parameter.KEYWORD_ONLY) for parameter in other_parameters
        ]
        with_given.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
        with_given.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
        return with_given

    return decorate


def _section(options_class: type, option: Option) -> str:
    """The heading that `--help` lists an option under."""
    declaring: Any = defining_class(options_class, option.name)
    return str((option.flag and option.flag.section) or declaring.help_section)


def _parameter(option: Option, help_panel: str, shown_default: str | None) -> inspect.Parameter:
    """The parameter that makes an option a flag. It is `None` unless the flag is typed."""
    flag = option.flag or Flag()
    shown_default = shown_default or flag.default
    value_type: Any
    if option.kinds == (bool,):
        value_type = bool | None
    elif get_origin(option.kinds[0]) is tuple:  # the flag may be repeated
        value_type = list[str] | None
    else:
        value_type = str | None
        if not shown_default and option.default != "none":
            shown_default = option.default

    declaration = typer.Option(
        *option.spellings,
        help=option.help,
        metavar=flag.metavar,
        show_default=shown_default or False,
        autocompletion=_list_completer(flag.complete) if flag.complete else None,
        rich_help_panel=help_panel,
    )
    annotation = Annotated[value_type, declaration]
    return inspect.Parameter(option.name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=annotation)


def _list_completer(names: Callable[[], Iterable[str]]) -> Callable[[str], list[str]]:
    """Shell completion for the last name of a list with commas."""

    def complete(incomplete: str) -> list[str]:
        earlier, comma, last = incomplete.rpartition(",")
        return [earlier + comma + name for name in names() if name.startswith(last)]

    return complete
