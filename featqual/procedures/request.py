"""What the user asked for, checked before any work is done."""

from dataclasses import replace
from functools import cached_property
from pathlib import Path

from featqual.components.errors import InputError
from featqual.components.options import Given, describe_options, validate_options
from featqual.corpus.find import Settings, checked_options, find_corpus
from featqual.procedures.defaults import FALSE_ALARMS
from featqual.procedures.options import ExperimentOptions, OutputOptions, WorkOptions
from featqual.record.destination import check_experiment_destination
from featqual.record.hdf5 import default_path
from featqual.registry import Registry


class Request:
    """A command's options, checked and with their defaults filled in. Bad ones raise `InputError`.

    Args:
        given: The options as the user gave them.
        command: The words after `featqual` in the shell command that repeats it. Empty if there is none.
        defaults: This command's own defaults. Those of the corpus win over them, and the user's over both.
        has_corpus: False for `score`, which is given its instances.
    """

    def __init__(
        self, given: Given, command: list[str], *, defaults: Given | None = None, has_corpus: bool = True
    ) -> None:
        self.given = given
        self.command = command
        self.work = WorkOptions(**validate_options(WorkOptions, given))
        # out=False also turns the cache off, unless cache=True is given.
        writes_file = given.get("out") is not False
        self.output = OutputOptions(**validate_options(OutputOptions, {"cache": writes_file, **given}))
        self.registry = Registry(self.work.plugins).require_files()

        options = validate_options(ExperimentOptions, defaults or {})
        if has_corpus:
            self.corpus.require_known(describe_options(ExperimentOptions))
            options |= validate_options(ExperimentOptions, self.corpus.defaults, self.corpus.defaults_called)
        options |= validate_options(ExperimentOptions, given)
        unknown = self.corpus.unknown if has_corpus else checked_options(given).get("unknown")
        self.options = _with_detection_defaults(ExperimentOptions(**options), has_unknown=bool(unknown))
        self.folds_given = "folds" in options

        if destination := self.destination(corpus_name=""):
            # A default name that is taken gets a number, so only a name that was given can be in the way.
            check_experiment_destination(destination, force=self.output.force or self.output.out is None)

    @cached_property
    def corpus(self) -> Settings:
        """The corpus that was named, with its reader and its options."""
        return find_corpus(self.given, self.registry)

    def destination(self, corpus_name: str) -> Path | None:
        """Where the experiment file goes; None with `out=False`."""
        if self.output.out is None:
            return default_path(corpus_name)
        if self.output.out is False:
            return None
        return self.output.out.expanduser()


def _with_detection_defaults(options: ExperimentOptions, *, has_unknown: bool) -> ExperimentOptions:
    rate = options.false_alarms
    if rate is not None and not 0 < rate < 1:
        raise InputError(
            f"--false-alarms is a share above 0 and below 1, as 0.01 is for 1 %, and not {rate:g}."
        )
    if options.by is None and (has_unknown or options.keywords):
        return replace(options, by="eer")
    if options.by == "misses" and rate is None:
        return replace(options, false_alarms=FALSE_ALARMS)
    return options
