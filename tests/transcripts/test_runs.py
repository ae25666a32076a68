"""Runs on transcripts, and `featqual align`."""

import json
import shlex
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import soundfile
import soxr

import featqual
from featqual.corpus.transcripts import aligner, selection, stage
from tests.corpus.helpers import refusal, write
from tests.support import cli
from tests.transcripts.made import COUNT, LETTERS, RATE, manifest, save, spoken, tier, utterances, vocabulary


def run(corpus, **options):
    return featqual.run(corpus, "mfcc", "none", "hmm", **{"out": False, "per_class": 30, **options})


def reasons(experiment):
    return {each.id: each.reason for each in experiment.corpus.dropped}


def boundaries_near(folder, tolerance=0.03):
    misses = [
        np.array([word[:2] for word in tier(f"{folder}/{each.name}.TextGrid", "words")]) - each.times
        for each in utterances()
    ]
    return np.mean(np.abs(np.concatenate(misses)) < tolerance)


def test_the_default_run_scores_letters_and_says_so():
    done = cli("run", "--corpus", manifest(), "--features", "mfcc", "--metric", "none", "--classifier", "hmm")
    assert "model-labelled" in done.out
    assert f"the letters of {COUNT} transcribed utterances" in cli("report", "--details").out
    document = json.loads(cli("report", "--format", "json").out)
    assert document["corpus"]["aligned"] == {"units": "letters", "utterances": COUNT, "left_out": []}
    assert document["corpus"]["classes"] == list(LETTERS) and document["results"][0]["multiclass_error"] < 0.1
    stored = featqual.load(document["path"])
    assert stored.provenance.options["per_class"] == stage.PER_CLASS
    assert all(
        LETTERS[label] in word
        for label, word in zip(stored.instances.label, stored.instances.word, strict=True)
    )
    assert cli(*shlex.split(stored.provenance.command)[1:]).out.split("File")[0] == done.out.split("File")[0]


def test_an_aligned_corpus_has_no_alignment_in_its_report():
    assert run("demo", per_class=4).to_dict()["corpus"]["aligned"] is None


def test_align_writes_the_true_times_and_a_run_on_them_gives_the_same():
    corpus = manifest()
    done = cli("align", "--corpus", corpus, "--out", "aligned")
    assert f"wrote {COUNT} TextGrids" in done.out and boundaries_near("aligned") > 0.9
    assert [each.label for each in tier("aligned/u000.TextGrid", "letters")] == list("".join(spoken(0).words))
    options = {"classes": "a,b,d", "test": "sex=f"}
    direct, again = run(corpus, **options), run(corpus, annotations="aligned", **options)
    assert again.corpus.speakers == direct.corpus.speakers and again.instances.item == direct.instances.item
    assert again.instances.id == direct.instances.id
    assert "exists" in refusal(featqual.align, corpus, out="aligned")
    assert len(featqual.align(corpus, out="aligned", force=True).paths) == COUNT


def test_two_channels_of_a_call_and_two_speakers_on_one():
    left, right, rows = [], [], []
    for number, each in enumerate(utterances()):
        side = [left, right][number % 2]
        start = sum(map(len, side)) / RATE
        side.append(each.samples)
        rows.append(("call.wav", each.text, each.speaker, start, start + each.seconds, 1 + number % 2))
    length = max(sum(map(len, side)) for side in (left, right))
    save("call.wav", np.transpose([np.resize(np.concatenate(side), length) for side in (left, right)]))
    table = pd.DataFrame(rows, columns=["path", "text", "speaker", "start", "end", "channel"])
    written = featqual.align(table, out="a")
    assert written.paths == [Path("a/call#1.TextGrid"), Path("a/call#2.TextGrid")]
    assert [word.label for word in tier("a/call#2.TextGrid", "bob - words")][:4] == spoken(1).words[:4]
    assert run("a").instances.id == run(table).instances.id


@pytest.mark.parametrize("units", ["phones", "tokens"])
def test_phones_from_a_lexicon_or_as_tokens(units):
    if units == "tokens":
        corpus = manifest(lambda _, each: " | ".join(" ".join(word.upper()) for word in each.words))
        options = {"align": "tokens"}
    else:
        # The first spelling of some words is wrong, and the audio must choose the second.
        ways = [(word, word[::-1]) for word in vocabulary()[::5]] + [(word, word) for word in vocabulary()]
        corpus = manifest(lambda _, each: each.text.title())
        options = {
            "lexicon": write("lexicon.txt", "".join(f"{w} {' '.join(way.upper())}\n" for w, way in ways))
        }
    assert featqual.align(corpus, out="a", **options).units == units and boundaries_near("a") > 0.9
    for each in utterances(10):
        assert (
            "".join(phone.label for phone in tier(f"a/{each.name}.TextGrid", "phones"))
            == "".join(each.words).upper()
        )
    assert run(corpus, **options).corpus.classes == list(LETTERS.upper())


def test_what_cannot_be_aligned_is_left_out_and_listed():
    changed = {1: "ab 12", 2: "ab " * 200, 3: "", 4: spoken(50).text, 40: spoken(7).text}
    corpus = manifest(lambda number, each: changed.get(number, each.text), count=100)
    save("c/clips/u005.wav", np.zeros(2 * RATE))
    found = run(corpus)
    assert reasons(found) == {
        "clips/u001.wav": "its text has digits or signs",
        "clips/u002.wav": "too short for its text",
        "clips/u003.wav": "has no text",
        "clips/u004.wav": aligner.MISFIT,
        "clips/u005.wav": "all-zero audio",
        "clips/u040.wav": aligner.MISFIT,
    }
    assert found.corpus.aligned.left_out == sorted(reasons(found)) and found.corpus.aligned.utterances == 94


def test_the_commonest_unknown_words_are_listed():
    lexicon = write("lexicon.txt", "".join(f"{word} {' '.join(word)}\n" for word in vocabulary()))
    found = run(manifest(lambda n, each: each.text + {0: " yak", 1: " gnu yak"}.get(n, "")), lexicon=lexicon)
    assert len(found.corpus.aligned.left_out) == 2 and "lacks: yak (2) and gnu (1)." in "".join(found.notes)


def test_a_report_never_replaces_the_lexicon():
    text = "".join(f"{word} {' '.join(word)}\n" for word in vocabulary())
    run(manifest(), lexicon=write("lexicon.txt", text), out="run.h5")
    outcome = cli("report", "run.h5", "--out", "lexicon.txt", "--force")
    assert (outcome.status, "The run read lexicon.txt" in outcome.err) == (2, True)
    assert Path("lexicon.txt").read_text() == text


def test_transcripts_of_other_audio_are_refused():
    corpus = manifest(lambda number, _: spoken(number + 1).text)
    assert "transcripts of manifest.csv do not fit the audio" in refusal(run, corpus)


def test_a_damaged_file_is_refused_or_skipped():
    corpus = manifest(count=95)
    Path("c/clips/u009.wav").write_bytes(b"RIFF")
    assert "u009.wav" in refusal(run, corpus) and run(corpus, skip_bad=True).corpus.aligned.utterances == 94


def test_a_rare_letter_is_left_out_unless_it_is_named():
    corpus = manifest(lambda number, each: each.text.replace("a", "å") if number < 4 else each.text)
    found = run(corpus)
    assert found.corpus.classes == list(LETTERS) and "takes them: å." in "".join(found.notes)
    assert run(corpus, classes="a,å").corpus.classes == ["a", "å"]


def test_filters_choose_utterances_before_and_letters_after():
    found = run(manifest(count=115), where=["next=sil", "duration>=0.07", "speaker!=ann"], top=3)
    assert set(found.instances.next) == {"sil"} and found.instances.duration.min() >= 0.07
    assert found.corpus.aligned.utterances == 95


def test_padding_and_another_unit_of_time_change_no_letter():
    plain = run(manifest(), per_class="all")
    rows = []
    for each in utterances():
        path = save(f"d/clips/{each.name}.wav", np.pad(each.samples, RATE))
        rows.append((path, each.speaker, each.text, 500, 1500 + 1000 * each.seconds))
    padded = run(
        pd.DataFrame(rows, columns=["path", "speaker", "text", "start_ms", "end_ms"]), per_class="all"
    )
    assert padded.instances.start == pytest.approx(plain.instances.start + 1)


def test_long_utterances_at_an_odd_rate_keep_their_times():
    rows, last_starts = [], []
    for first in range(0, COUNT, 15):
        own = utterances()[first : first + 15]
        samples = np.concatenate([each.samples for each in own])
        soundfile.write(f"{first:02}.wav", soxr.resample(samples, RATE, 11_025), 11_025)
        rows.append((f"{first:02}.wav", " ".join(each.text for each in own)))
        last_starts.append(len(samples) / RATE - own[-1].seconds + own[-1].times[-1, 0])
    written = featqual.align(pd.DataFrame(rows, columns=["path", "text"]), out="a")
    assert [tier(path, "words")[-1].start for path in written.paths] == pytest.approx(last_starts, abs=0.04)


@pytest.fixture
def large(monkeypatch):
    """A corpus that counts as too large to align whole."""
    monkeypatch.setattr(selection, "TRAINING_MINUTES", 3)
    monkeypatch.setattr(stage, "WHOLE_MINUTES", 4)
    return manifest(count=200)


def test_a_run_aligns_only_what_its_sample_needs(large):
    few, more = run(large, per_class=10), run(large, per_class=100, classes="a,b")
    assert few.corpus.aligned.utterances < more.corpus.aligned.utterances < 200
    assert np.bincount(more.instances.label).tolist() == [100, 100]
    assert "of the 200 utterances" in "".join(few.notes)
    assert run(large, per_class="all").corpus.aligned.utterances == 200


@pytest.mark.parametrize(
    "options", [{"test": "speaker=ann"}, {"tier": "words", "per_class": 16}, {"map": {"a": "e"}}]
)
def test_a_part_of_a_large_corpus_fills_the_sample(large, options):
    found = run(large, **{"per_class": 80, "top": 3, **options})
    assert set(np.bincount(found.instances.label)) == {options.get("per_class", 80)}
    assert found.corpus.aligned.utterances < 200
    assert "test" not in options or np.mean(found.instances.fold == 0) == pytest.approx(0.5, abs=0.05)


def test_the_cache_and_the_threads_change_nothing_and_a_changed_file_is_noticed(large, monkeypatch):
    first = featqual.align(large, out="a", jobs=1)
    with monkeypatch.context() as patch:
        patch.setattr("featqual.reading.audio.decode", None)
        cached = featqual.align(large, out="b")
    fresh = featqual.align(large, out="d", jobs=3, cache=False)
    for paths in zip(first.paths, cached.paths, fresh.paths, strict=True):
        assert len({path.read_text() for path in paths}) == 1
    for number in range(0, 200, 40):
        save(f"c/clips/u{number:03}.wav", spoken(number).samples[::-1])
    assert len(featqual.align(large, out="e").dropped) == 5
