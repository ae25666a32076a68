"""`featqual plugins`: what is installed, what each component takes, and whether it keeps its contract."""

import inspect
import json
from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict
from itertools import groupby
from typing import Annotated, Any, Literal

import typer

from featqual.cli.flags import PluginFiles
from featqual.components.base import Component
from featqual.components.errors import InputError
from featqual.components.frontend import Processing
from featqual.components.options import describe_options
from featqual.registry import KINDS, Kind, Problem, Registry

app = typer.Typer(help="List, describe and check components. Alone, it lists them.")

Format = Annotated[Literal["table", "json"], typer.Option("--format", help="How to print.")]


@app.callback(invoke_without_command=True)
def _overview(context: typer.Context, plugin: PluginFiles = None, format: Format = "table") -> None:
    context.obj = plugin or []
    if context.invoked_subcommand is None:
        list_components(context, None, format)


@app.command("list")
def list_components(context: typer.Context, plugin: PluginFiles = None, format: Format = "table") -> None:
    """List every component, and say why any plugin is not available."""
    registry = Registry(_files(context, plugin))
    entries = [
        _describe(kind, holder, registry)
        for kind, held in registry.components.items()
        for _, holder in sorted(held.items())
    ]
    if format == "json":
        print(json.dumps({"components": entries, "problems": [*map(asdict, registry.problems)]}, indent=2))
        return
    for kind, group in groupby(entries, lambda entry: entry["kind"]):
        _section(f"{KINDS[kind].noun.capitalize()}s", [(each["name"], _summary(each)) for each in group])
    _problems(registry.problems)
    print("`featqual plugins show NAME` gives a component's options.")


@app.command()
def show(
    context: typer.Context,
    name: Annotated[str, typer.Argument(help="A component, or a plugin for all of its own.")],
    plugin: PluginFiles = None,
) -> None:
    """Show a component's help and options."""
    registry = Registry(_files(context, plugin)).require_files()
    for kind, holder in registry.find_components(name):
        entry = _describe(kind, holder, registry)
        source = f"{entry['package']} {entry['version']}".strip()
        _section(f"{entry['name']}: a {KINDS[kind].noun} from {source}", [("", entry["help"])])
        if entry["options"]:
            _section("Options", [_option_row(option) for option in entry["options"]])
    _problems([problem for problem in registry.problems if problem.plugin == name])


@app.command()
def check(
    context: typer.Context,
    names: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[NAME]...",
            help="Components, with any options, or plugins. Default: those of --plugin, or else all.",
        ),
    ] = None,
    plugin: PluginFiles = None,
    corpus: Annotated[
        str | None,
        typer.Option(metavar="NAME|PATH", help="What to try corpus readers and precomputed features on."),
    ] = None,
    pattern: Annotated[str | None, typer.Option(metavar="P", help="That corpus's pattern.")] = None,
) -> None:
    """Run the conformance checks. The exit status is 1 if any fails."""
    from featqual.testing.runner import cases, findings

    planned = list(cases(names or (), _files(context, plugin), {"corpus": corpus, "pattern": pattern}))
    totals: Counter[str] = Counter()
    for (kind, name), own in groupby(planned, lambda case: (case.kind, case.component)):
        found = list(findings(own))
        counts = Counter(finding.status for finding in found)
        totals.update(counts)
        notes = {each.reason: each for each in reversed(found) if each.status != "passed"}
        rows = [(each.status, f"{each.check}: {each.reason}") for each in reversed(notes.values())]
        _section(f"{kind} {name}: {_tally(counts)}", rows)
    print(f"\nChecks: {_tally(totals)}.")
    if totals["failed"]:
        raise typer.Exit(1)


def _files(context: typer.Context, given: PluginFiles) -> list[str]:
    """`--plugin` may stand before the subcommand or after it."""
    files = [*context.obj, *(given or ())]
    for file in files:
        if not file.is_file():
            raise InputError(f"--plugin {file}: there is no such file. Give the path of a .py file.")
    return list(dict.fromkeys(map(str, files)))


def _describe(kind: Kind, holder: type[Component], registry: Registry) -> dict[str, Any]:
    try:
        options = [*describe_options(holder).values()]
    except Exception as error:  # an annotation that cannot be evaluated must not hide the other components
        registry.problems.append(Problem(registry.plugins[holder].name, f"{holder.name}'s options: {error}"))
        options = []
    options += describe_options(Processing).values() if kind == "features" else ()
    plugin, doc = registry.plugins[holder], inspect.cleandoc(holder.__doc__ or "")
    fields = ("name", "default", "accepts", "minimum", "maximum", "help")
    return {
        "kind": kind,
        "name": holder.name.lower(),
        "plugin": plugin.name,
        "package": plugin.package,
        "version": plugin.version,
        "help": "" if doc.startswith(f"{holder.__name__}(") else doc,
        "options": [{field: getattr(option, field) for field in fields} for option in options],
    }


def _summary(entry: dict[str, Any]) -> str:
    first: str = entry["help"].partition("\n\n")[0]
    return first if entry["package"] == "featqual" else f"{first} [{entry['package']}]"


def _option_row(option: dict[str, Any]) -> tuple[str, str]:
    setting = (
        f"{option['name']} (required)" if option["default"] is None else "{name}={default}".format(**option)
    )
    return setting, f"{option['help']} ({option['accepts']})" if option["help"] else option["accepts"]


def _problems(problems: Sequence[Problem]) -> None:
    if problems:
        _section("Problems", [("", f"{problem.plugin}: {problem.reason}") for problem in problems])


def _tally(counts: Counter[Any]) -> str:
    return ", ".join(f"{counts[each]} {each}" for each in ("failed", "passed", "skipped") if counts[each])


def _section(title: str, rows: Sequence[tuple[str, str]]) -> None:
    from featqual.report.blocks import Facts
    from featqual.report.formats.table import print_blocks

    print_blocks([Facts(title, list(rows))])
