"""Exit statuses, and one message in place of a traceback."""

import sys
from typing import Any

import typer
from typer.core import TyperGroup

from featqual.components.errors import InputError, PluginError
from featqual.components.wording import visible

INTERRUPTED = 130


class GuardedGroup(TyperGroup):
    """Reports every command's failures. `--debug` may stand anywhere on the line."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        ctx.meta["debug"] = "--debug" in args
        return super().parse_args(ctx, [argument for argument in args if argument != "--debug"])

    def invoke(self, ctx: Any) -> Any:
        try:
            return super().invoke(ctx)
        except KeyboardInterrupt:
            status, message = INTERRUPTED, "Interrupted."
        except BrokenPipeError:
            raise
        except (InputError, PluginError, OSError, MemoryError) as error:
            if ctx.meta["debug"]:
                raise
            status = 2 if isinstance(error, InputError) else 1
            message = f"Error: {str(error) or 'out of memory. Lower --per-class or --jobs.'}"
        # File names and labels may hold escape sequences, which a terminal would obey.
        print(*map(visible, message.split("\n")), sep="\n", file=sys.stderr)
        raise typer.Exit(status)
