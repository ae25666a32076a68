"""Exit statuses, and one message in place of a traceback."""

import sys
from typing import Any

import typer
from typer.core import TyperGroup

from featqual.components.errors import InputError, PluginError
from featqual.components.wording import visible

# Exit statuses.
FAILED = 1
BAD_INPUT = 2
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
        except BrokenPipeError:  # as after `| head`, which typer ends quietly
            raise
        except (InputError, PluginError, OSError, MemoryError) as error:
            if ctx.meta["debug"]:
                raise
            status = BAD_INPUT if isinstance(error, InputError) else FAILED
            # Python's own MemoryError has no text.
            message = f"Error: {str(error) or 'out of memory. Lower --per-class or --jobs.'}"
        # File names and labels may hold escape sequences, which a terminal would obey.
        for line in message.split("\n"):
            print(visible(line), file=sys.stderr)
        raise typer.Exit(status)
