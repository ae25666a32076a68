"""The built-ins have no privilege, and start-up stays light. import-linter holds the layers."""

import ast
import re
import subprocess
import sys
from importlib import import_module

import pytest

import featqual
from featqual.registry import Registry
from tests.support import ROOT

PUBLIC = {
    "featqual",
    "featqual.reading",
    "featqual.testing",
    *(f"featqual.{name}" for name in featqual.__all__),
}


def imports(path):
    """Dotted names, with what is taken from a module as their last part."""
    for node in ast.walk(ast.parse(path.read_text())):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


def test_the_core_imports_no_plugin():
    assert not [
        (path, name)
        for path in (ROOT / "featqual").rglob("*.py")
        for name in imports(path)
        if name.startswith("featqual_")
    ]


def test_the_core_names_built_in_components_only_as_defaults():
    registry = Registry()
    kinds = ("features", "condition", "metric", "classifier", "normaliser")
    built_ins = {name for kind in kinds for name in registry.components[kind]} - {"duration"}  # also a column
    mentions = {
        (path.name, name)
        for path in (ROOT / "featqual").rglob("*.py")
        if path.name not in ("defaults.py", "migration.py")  # old files name the components of their day
        for node in ast.walk(ast.parse(path.read_text()))
        if isinstance(node, ast.Constant) and (name := re.split("[:,+]", str(node.value))[0]) in built_ins
    }
    assert mentions == {
        ("catalogue.py", "noise"),  # the option --noise
        ("provenance.py", "noise"),
        ("provenance.py", "librosa"),  # the library
        ("confounds.py", "codec"),  # that of an audio file
        ("curves.py", "noise"),  # the figures' file names
        ("curves.py", "bitrate"),
    }


def test_plugins_import_only_public_names():
    for package in (ROOT / "plugins").glob("featqual_*"):
        for path in package.rglob("*.py"):
            foreign = [
                name
                for name in imports(path)
                if name.startswith("featqual") and not name.startswith(package.name)
            ]
            assert {".".join(name.split(".")[:2]) for name in foreign} <= PUBLIC, path


def test_the_command_line_and_the_plugins_load_no_heavy_library():
    script = "import sys, featqual.cli, featqual.registry; featqual.registry.Registry(); print(*sys.modules)"
    loaded = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, check=True
    ).stdout.split()
    assert not {"numba", "scipy", "librosa", "matplotlib", "pandas", "torch", "h5py", "av", "optuna"} & set(
        loaded
    )


def test_every_benchmark_can_be_imported():
    for peer in ("dtaidistance", "hmmlearn", "problexity"):
        pytest.importorskip(peer)
    for path in (ROOT / "benchmarks").glob("*.py"):
        if path.stem not in ("__init__", "__main__", "peer_run"):  # the last two are scripts
            assert import_module(f"benchmarks.{path.stem}").__doc__
