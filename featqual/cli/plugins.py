"""`featqual plugins`: what is installed, what each component takes, and whether it keeps its contract."""

import json
from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from itertools import groupby
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from featqual.cli.flags import PluginFiles
from featqual.components.base import Component
from featqual.components.errors import InputError
from featqual.components.features import FeatureSystem
from featqual.components.frontend import Processing
from featqual.components.options import Option, describe_options
from featqual.registry import KINDS, Kind, Problem, Registry
from featqual.registry.discovery import Plugin, help_of

if TYPE_CHECKING:
    from featqual.testing import Finding

app = typer.Typer(help="List, describe and check components. Alone, it lists them.")

Format = Annotated[Literal["table", "json"], typer.Option("--format", help="How to print.")]


@dataclass(frozen=True)
class Description:
    """What the listings say of one component."""

    kind: Kind
    name: str
    plugin: Plugin
    help: str
    options: list[Option]

    @property
    def summary(self) -> str:
        """The first paragraph of its help, and its package unless it is built in."""
        paragraph = self.help.partition("\n\n")[0]
        return paragraph if self.plugin.package == "featqual" else f"{paragraph} [{self.plugin.package}]"

    def to_json(self) -> dict[str, Any]:
        """As `--format json` prints it."""
        keys = ("name", "default", "accepts", "minimum", "maximum", "help")
        return {
            "kind": self.kind,
            "name": self.name,
            "plugin": self.plugin.name,
            "package": self.plugin.package,
            "version": self.plugin.version,
            "help": self.help,
            "options": [{key: getattr(option, key) for key in keys} for option in self.options],
        }


@app.callback(invoke_without_command=True)
def _overview(context: typer.Context, plugin: PluginFiles = None, format: Format = "table") -> None:
    context.obj = plugin or []  # for the subcommand
    if context.invoked_subcommand is None:
        list_components(context, None, format)


@app.command("list")
def list_components(context: typer.Context, plugin: PluginFiles = None, format: Format = "table") -> None:
    """List every component, and say why any plugin is not available."""
    registry = Registry(_plugin_files(context, plugin))
    components = [
        _describe(kind, classes[name], registry)
        for kind, classes in registry.components.items()
        for name in sorted(classes)
    ]
    if format == "json":
        listing = {
            "components": [component.to_json() for component in components],
            "problems": [asdict(problem) for problem in registry.problems],
        }
        print(json.dumps(listing, indent=2))
        return
    for kind, of_kind in groupby(components, lambda component: component.kind):
        rows = [(component.name, component.summary) for component in of_kind]
        _print_section(f"{KINDS[kind].noun.capitalize()}s", rows)
    _print_problems(registry.problems)
    print("`featqual plugins show NAME` gives a component's options.")


@app.command()
def show(
    context: typer.Context,
    name: Annotated[str, typer.Argument(help="A component, or a plugin for all of its own.")],
    plugin: PluginFiles = None,
) -> None:
    """Show a component's help and options."""
    registry = Registry(_plugin_files(context, plugin)).require_files()
    for kind, cls in registry.find_components(name):
        component = _describe(kind, cls, registry)
        package = f"{component.plugin.package} {component.plugin.version}".strip()
        _print_section(f"{component.name}: a {KINDS[kind].noun} from {package}", [("", component.help)])
        if component.options:
            _print_section("Options", [_option_row(option) for option in component.options])
    _print_problems([problem for problem in registry.problems if problem.plugin == name])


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
    from featqual.testing.runner import collect_cases, run_cases

    cases = collect_cases(names or (), _plugin_files(context, plugin), {"corpus": corpus, "pattern": pattern})
    totals: Counter[str] = Counter()
    for (kind, name), component_cases in groupby(cases, lambda case: (case.kind, case.component)):
        findings = run_cases(component_cases)
        counts = Counter(finding.status for finding in findings)
        totals.update(counts)
        _print_section(f"{kind} {name}: {_tally(counts)}", _finding_rows(findings))
    print(f"\nChecks: {_tally(totals)}.")
    if totals["failed"]:
        raise typer.Exit(1)


def _plugin_files(context: typer.Context, given: PluginFiles) -> list[str]:
    """`--plugin` may stand before the subcommand or after it."""
    files = [*context.obj, *(given or ())]
    for file in files:
        if not file.is_file():
            raise InputError(f"--plugin {file}: there is no such file. Give the path of a .py file.")
    return list(dict.fromkeys(map(str, files)))


def _describe(kind: Kind, cls: type[Component], registry: Registry) -> Description:
    """If its options cannot be read, it is described without them, and the registry gains a problem."""
    plugin = registry.plugins[cls]
    try:
        options = list(describe_options(cls).values())
    except Exception as error:  # an annotation that cannot be evaluated must not hide the other components
        registry.problems.append(Problem(plugin.name, f"{cls.name}'s options: {error}"))
        options = []
    if issubclass(cls, FeatureSystem):
        shared = describe_options(Processing)
        options += (shared | {"cmvn": replace(shared["cmvn"], default=cls.default_cmvn)}).values()
    return Description(kind, cls.name.lower(), plugin, help_of(cls), options)


def _option_row(option: Option) -> tuple[str, str]:
    setting = f"{option.name} (required)" if option.default is None else f"{option.name}={option.default}"
    meaning = f"{option.help} ({option.accepts})" if option.help else option.accepts
    return setting, meaning


def _finding_rows(findings: Sequence["Finding"]) -> list[tuple[str, str]]:
    """A row for each check that did not pass. Of those with the same reason, only the first is shown."""
    rows: dict[str, tuple[str, str]] = {}
    for finding in findings:
        if finding.status != "passed":
            rows.setdefault(finding.reason, (finding.status, f"{finding.check}: {finding.reason}"))
    return list(rows.values())


def _tally(counts: Counter[Any]) -> str:
    """As in "1 failed, 9 passed"."""
    statuses = [status for status in ("failed", "passed", "skipped") if counts[status]]
    return ", ".join(f"{counts[status]} {status}" for status in statuses)


def _print_problems(problems: Sequence[Problem]) -> None:
    if problems:
        _print_section("Problems", [("", f"{problem.plugin}: {problem.reason}") for problem in problems])


def _print_section(title: str, rows: Sequence[tuple[str, str]]) -> None:
    from featqual.report.blocks import Facts
    from featqual.report.formats.table import print_blocks

    print_blocks([Facts(title, list(rows))])
