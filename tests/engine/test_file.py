"""The experiment file."""

import dataclasses
import importlib.metadata
import json
import shutil
from pathlib import Path

import h5py
import numpy as np
import pytest

import featqual
from featqual.record.hdf5 import save
from featqual.record.results import FORMAT_VERSION, Dropped
from tests.report.runs import frames, scored
from tests.support import cli

FIXTURES = Path(__file__).with_name("formats")
FILES = sorted(FIXTURES.glob("*.h5"))


def assert_same(first, second):
    def plain(experiment):
        table = experiment.instances.table
        columns = {
            name: getattr(experiment.instances, name) for name in table if name not in ("fold", "unit")
        }
        columns |= {f"{name} as text": table.text(name).texts() for name in table}
        content = dataclasses.asdict(experiment)
        return content | {"instances": content["instances"] | {"table": columns}}

    np.testing.assert_equal(plain(first), plain(second))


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


def test_any_text_and_every_column_survive():
    sequences, labels, speakers = frames(["a/b", ".", "ʃ\0x"])
    metadata = {
        name: [f"{name}{row % 3}" for row in range(len(labels))] for name in ("fold", "a/b", ".", "é")
    }
    experiment = featqual.score({"mine": sequences}, labels, speakers, metadata=metadata, classifiers="dtw")
    corpus = dataclasses.replace(experiment.corpus, dropped=[Dropped("\udcff.wav", "")])
    odd = save(dataclasses.replace(experiment, corpus=corpus, path=Path("a.h5")), force=True)
    loaded = featqual.load("a.h5")
    assert_same(loaded, odd)
    assert {name: loaded.instances.table.text(name).texts() for name in metadata} == metadata
    assert [loaded.corpus.classes[code] for code in loaded.instances.label] == labels


def test_a_result_knows_its_components(tones):
    path = featqual.run(
        features="mfcc:ORDER=8+pitch", metrics="none", classifiers="knn:k=2", snr="5", **tones
    ).path
    (result,) = featqual.load(path).results
    parts = {role: [(part.name, part.typed) for part in own] for role, own in result.components.items()}
    assert parts == {
        "features": [("mfcc", {"order": "8"}), ("pitch", {})],
        "normaliser": [("pool", {})],
        "condition": [("noise", {"snr": "5"})],
        "measure": [("knn", {"k": "2"})],
    }
    options = result.components["features"][0].options
    assert (options["order"], options["c0"], options["hop"], result.implied) == (8, False, 0.01, True)


def test_every_option_of_every_built_in_measure_is_recorded():
    results = scored(metrics="abx,ap,q1", classifiers="dtw,hmm,knn,linear").results
    for result in results:
        (info,) = result.components["measure"]
        notation = featqual.create(result.kind, info.name).notation()
        assert list(info.options) == [setting.partition("=")[0] for setting in notation.split(":")[1:]]
    assert "distance" in results[3].components["measure"][0].options


def test_versions_name_the_libraries_even_where_the_run_did_not_load_them():
    versions = scored().provenance.versions
    for name in ("numpy", "llvmlite", "kaldi-native-fbank", "av", "soxr"):
        assert versions[name] == importlib.metadata.version(name)


def test_a_large_run_keeps_all_but_its_matrix_of_costs(monkeypatch):
    for module in ("hdf5", "layout"):
        monkeypatch.setattr(f"featqual.record.{module}.SMALL_MATRIX", 100)
    experiment = scored(tuple("abcdefghijkl"), metrics="n3")
    save(dataclasses.replace(experiment, path=Path("a.h5")), force=False)
    loaded = featqual.load("a.h5")
    lean = [dataclasses.replace(each, costs=None) for each in experiment.results]
    assert_same(loaded, dataclasses.replace(experiment, results=lean, path=loaded.path))
    assert_scores_follow_costs(
        loaded.results[-1].scores, experiment.results[-1].costs, loaded.instances.label
    )
    assert loaded.to_dict(suspects=5, per="speaker")["per"] == experiment.to_dict(per="speaker")["per"]
    with h5py.File("a.h5") as file:
        assert "costs" not in file["classified"]


def assert_scores_follow_costs(scores, costs, labels):
    for row, label in enumerate(labels):
        rival = min((each for each in range(costs.shape[1]) if each != label), key=costs[row].__getitem__)
        assert (scores.own[row], scores.rival[row]) == (
            costs[row, label] if label >= 0 else np.inf,
            rival if costs[row, rival] < np.inf else -1,
        )
        assert scores.rival_cost[row] == costs[row, rival]


def test_a_name_taken_during_the_run_loses_neither_file(tones):
    first = featqual.run(features="plp", out="a.h5", **tones)
    before = first.path.read_bytes()
    assert save(first, force=False).path == Path("a-2.h5")
    assert first.path.read_bytes() == before


@pytest.mark.parametrize("name", ["run", "conditions", "units"])
def test_format_2_gains_the_facts_that_format_3_stores(name):
    old, new = (featqual.load(FIXTURES / f"{version}-{name}.h5") for version in ("v2", "v3"))
    np.testing.assert_equal(
        *(
            {
                (each.features, each.measure, each.condition): (each.is_error, each.is_bit_rate, each.snr)
                for each in run.results
            }
            for run in (old, new)
        )
    )


def test_a_file_that_lacks_a_dataset_is_refused_with_its_name():
    shutil.copy(FIXTURES / "v2-run.h5", "a.h5")
    with h5py.File("a.h5", "r+") as file:
        del file["results/low"]
    with pytest.raises(featqual.InputError, match="lacks 'results/low'"):
        featqual.load("a.h5")


def test_every_format_has_its_files():
    assert {path.stem.partition("-")[0] for path in FILES} == {f"v{n + 1}" for n in range(FORMAT_VERSION)}


@pytest.mark.parametrize("path", FILES, ids=lambda path: path.stem)
def test_every_released_format_opens_whole(path):
    shutil.copy(path, ".")
    experiment = featqual.load(path.name)
    document = experiment.to_dict(pairs=True, classes=True)
    printed = json.loads(path.with_suffix(".json").read_text())
    if "verdicts" in printed:  # format 2's release led with the first condition's
        printed["verdict"] = printed["verdicts"][-1]
    assert contains(document, printed)
    results = experiment.results
    with h5py.File(path) as file:
        for name in ("replicates", "test_replicates"):
            np.testing.assert_equal(
                [getattr(each.estimate, name) for each in results], file["results"][name][:]
            )
            multiclass = [getattr(each.multiclass, name) for each in results if each.multiclass]
            np.testing.assert_equal(multiclass, list(file["multiclass"][name]))
        np.testing.assert_equal([each.pairs for each in results], list(file["results/pairs"]))
        np.testing.assert_equal(experiment.view.points, file["view/points"][:])
        for name, stored in file["instances"].items():
            values = stored.asstr()[:] if stored.dtype.kind == "S" else stored[:]
            np.testing.assert_array_equal(getattr(experiment.instances, name), values)
        for row, costs, confusion in zip(
            *(file["classified"][n] for n in ("result", "costs", "confusion")), strict=True
        ):
            np.testing.assert_equal((results[row].costs, results[row].confusion), (costs, confusion))
            assert_scores_follow_costs(results[row].scores, costs, experiment.instances.label)
    assert (
        experiment.report(versus=baseline_of(experiment), per="speaker", suspects=3).count("minus that of")
        == 1
    )


def baseline_of(experiment):
    first = experiment.results[experiment.verdict.ranking[0]]
    return "DTW" if "cabral" in experiment.path.name else first.features


def test_format_1_gains_components_as_data():
    results = featqual.load(FIXTURES / "v1-sweep.h5").results
    n3, dtw, knn = results[-3:]
    assert [(part.name, part.typed) for part in knn.components["features"]] == [
        ("mfcc", {"deltas": "1"}),
        ("pitch", {}),
    ]
    options = results[0].components["features"][0].options
    assert (options["order"], options["c0"], options["high"], options["cmvn"]) == (8, False, None, "none")
    assert [each.implied for each in (n3, dtw, knn)] == [True, False, True]
    assert knn.multiclass.chance == pytest.approx(2 / 3)
    noise = featqual.load(FIXTURES / "v1-noise.h5")
    assert noise.results[-1].components["condition"][0].options["snr"] == -5
    assert not any(each.implied for each in featqual.load(FIXTURES / "v1-pooled.h5").results)


def test_what_a_user_adds_to_a_file_is_ignored():
    shutil.copy(FIXTURES / "v1-run.h5", ".")
    before = featqual.load("v1-run.h5")
    with h5py.File("v1-run.h5", "r+") as file:
        file["remark"] = np.bytes_("mine")
    assert_same(featqual.load("v1-run.h5"), before)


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


@pytest.mark.parametrize("name", ["v1-run.h5", "v2-run.h5"])
def test_a_flipped_byte_is_refused_or_changes_nothing(name):
    whole = (FIXTURES / name).read_bytes()
    Path("a.h5").write_bytes(whole)
    expected, refused = featqual.load("a.h5"), 0
    for place in np.random.default_rng(0).integers(len(whole), size=30):
        Path("a.h5").write_bytes(whole[:place] + bytes([whole[place] ^ 0x10]) + whole[place + 1 :])
        try:
            assert_same(featqual.load("a.h5"), expected)
        except featqual.InputError:
            refused += 1
    assert refused
