"""Helpers that many tests share."""

import io
import os
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import pytest
import soundfile

ROOT = Path(__file__).resolve().parent.parent
SHARED = Path(os.environ.get("FEATQUAL_SHARED", ROOT.parent / "shared"))
COMMAND = [sys.executable, "-m", "featqual"]


def shared(*parts):
    """A path in the reference material that lies beside the checkout. Skips the test without it."""
    path = SHARED.joinpath(*parts)
    if not path.exists():
        pytest.skip(f"needs {'/'.join(parts)} in the folder that FEATQUAL_SHARED names")
    return path


def write_audio(path, samples, rate, subtype=None, format=None, **options):
    """As `soundfile.write`, which waits for the disk after each file that it is given by name."""
    file = io.BytesIO()
    soundfile.write(file, samples, rate, subtype, format=format or Path(path).suffix[1:], **options)
    Path(path).write_bytes(file.getvalue())


@dataclass
class Outcome:
    status: int
    out: str
    err: str


def cli(*arguments):
    """Run the command line in this process."""
    from typer.testing import CliRunner

    from featqual.cli import app

    result = CliRunner().invoke(app, [str(argument) for argument in arguments], catch_exceptions=False)
    return Outcome(result.exit_code, result.stdout, result.stderr)


def process(*arguments, **environment):
    """Run the command line as a process of its own."""
    command = [*COMMAND, *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, text=True, env=os.environ | environment, timeout=600)
    return Outcome(done.returncode, done.stdout, done.stderr)
