"""The manual's `sh` and `python` blocks run, and its links lead somewhere."""

import re
import runpy
import shlex
import subprocess
import sys
from importlib.metadata import version
from pathlib import Path

import pytest

from tests.reference import reference
from tests.support import ROOT, cli, shared

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page):
    found = re.findall(r"^```(sh|python)\n(.*?)^```", page.read_text(encoding="utf-8"), re.S | re.M)
    # The tutorial's test file needs its package installed, which tests/plugins/test_installed.py does.
    return [(language, code) for language, code in found if "def test_" not in code]


def run_commands(code):
    """bash reads the block, so that its quoting is tested. The commands then run in this process."""
    echo = 'featqual() { printf "%q " "$@"; echo; }'
    for line in subprocess.check_output(["bash", "-euc", f"{echo}\n{code}"], text=True).splitlines():
        done = cli(*shlex.split(line))
        assert done.status == 0, f"{line}\n{done.err}"


def run_script(code):
    Path("block.py").write_text(code, encoding="utf-8")
    runpy.run_path("block.py", run_name="__main__")


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page)], ids=lambda page: page.name)
def test_the_blocks_of_a_page_run_in_order(page):
    for language, code in blocks(page):
        for corpus in re.findall(r"\b(fsdd|arctic|an4|arabic-digits)\b", code):
            shared("corpora", corpus)
        if language == "sh":
            run_commands(code)
        elif page == ROOT / "README.md":  # the first thing that people paste must need no earlier import
            subprocess.run([sys.executable, "-c", code], check=True)
        else:
            run_script(code)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")):
        target = page.parent / file if file else page
        assert target.exists(), file
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8"), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings]


def test_the_command_reference_is_current():
    if f"\ntyper=={version('typer')}\n" not in (ROOT / "requirements.lock").read_text():
        pytest.skip("the reference is in the notation of the locked typer")
    stored = (ROOT / "docs/cli.md").read_text(encoding="utf-8")
    assert stored.split() == reference().split(), "run `make docs`"
