"""The experiment file."""

import dataclasses
import json
import shutil
from pathlib import Path

import h5py
import numpy as np
import pytest

import featqual
from featqual.record.hdf5 import save
from featqual.record.results import FORMAT_VERSION, Dropped
from tests.support import cli

FIXTURES = Path(__file__).with_name("formats")


def assert_same(first, second):
    np.testing.assert_equal(dataclasses.asdict(first), dataclasses.asdict(second))


def contains(document, earlier):
    """True if it says all that the earlier one said. Later releases may add keys."""
    if isinstance(earlier, dict):
        return all(key in document and contains(document[key], value) for key, value in earlier.items())
    if isinstance(earlier, list):
        return len(document) == len(earlier) and all(map(contains, document, earlier))
    return document == earlier


def test_what_is_saved_is_loaded_with_nothing_but_the_file(tones):
    experiment = featqual.run(metrics="q1,n3,ap", classifiers="dtw,linear", snr="clean,0", **tones)
    shutil.rmtree(tones["corpus"])
    assert_same(featqual.load(experiment.path), experiment)
    assert json.loads(cli("report", "--format", "json").out) == experiment.to_dict()


def test_any_text_survives(tones):
    experiment = featqual.run(features="plp", classifiers=[], **tones)
    corpus = dataclasses.replace(
        experiment.corpus, classes=["a/b", ".", "ʃ\0x"], dropped=[Dropped("\udcff.wav", "")]
    )
    odd = save(dataclasses.replace(experiment, corpus=corpus), force=True)
    assert_same(featqual.load(odd.path), odd)


def test_a_name_taken_during_the_run_loses_neither_file(tones):
    first = featqual.run(features="plp", out="a.h5", **tones)
    before = first.path.read_bytes()
    assert save(first, force=False).path == Path("a-2.h5")
    assert first.path.read_bytes() == before


@pytest.mark.parametrize("version", range(1, FORMAT_VERSION + 1))
@pytest.mark.parametrize("kind", ["run", "study", "cabral"])
def test_every_released_format_opens_whole(version, kind):
    name = f"v{version}-{kind}"
    shutil.copy(FIXTURES / f"{name}.h5", ".")
    experiment = featqual.load(f"{name}.h5")
    assert contains(experiment.to_dict(), json.loads((FIXTURES / f"{name}.json").read_text()))
    dtw = next(each for each in experiment.results if each.measure.startswith("dtw"))
    confusion = np.zeros_like(dtw.confusion)
    np.add.at(confusion, (experiment.instances.label, dtw.costs.argmin(axis=1)), 1)
    np.testing.assert_array_equal(confusion, dtw.confusion)


def test_files_that_cannot_be_read_say_which_kind_they_are():
    whole = (FIXTURES / "v1-run.h5").read_bytes()
    Path("cut.h5").write_bytes(whole[: len(whole) // 2])
    Path("text.h5").write_text("path,label")
    Path("newer.h5").write_bytes(whole)
    with h5py.File("newer.h5", "r+") as newer, h5py.File("other.h5", "w") as other:
        newer.attrs["format_version"] = FORMAT_VERSION + 1
        other["weights"] = [1.0]
    causes = {
        "cut": "is truncated",
        "text": "not an HDF5",
        "newer": "newer format",
        "other": "another program",
        "absent": "not a file",
    }
    for name, cause in causes.items():
        done = cli("report", f"{name}.h5")
        assert (done.status, cause in done.err) == (2, True), done.err


def test_a_flipped_byte_is_refused_or_changes_nothing():
    whole = (FIXTURES / "v1-run.h5").read_bytes()
    Path("a.h5").write_bytes(whole)
    expected, refused = featqual.load("a.h5"), 0
    for place in np.random.default_rng(0).integers(len(whole), size=60):
        Path("a.h5").write_bytes(whole[:place] + bytes([whole[place] ^ 0x10]) + whole[place + 1 :])
        try:
            assert_same(featqual.load("a.h5"), expected)
        except featqual.InputError:
            refused += 1
    assert refused
