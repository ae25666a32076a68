"""Which corpora are taken for transcripts, and that every layout gives the same alignment."""

import json

import numpy as np
import pandas as pd
import pytest
from pympi import Eaf

import featqual
from tests.corpus.helpers import inventory, refusal, shown, textgrid, write
from tests.transcripts.made import COUNT, LETTERS, RATE, SPEAKERS, manifest, save, utterances


def librispeech():
    for number, speaker in enumerate(SPEAKERS, 11):
        own = [each for each in utterances() if each.speaker == speaker]
        names = [f"{number}-7-{place:04}" for place in range(len(own))]
        for name, each in zip(names, own, strict=True):
            save(f"c/{number}/7/{name}.flac", each.samples)
        lines = (f"{name} {each.text.upper()}\n" for name, each in zip(names, own, strict=True))
        write(f"c/{number}/7/{number}-7.trans.txt", "".join(lines))
    return "c"


def beside(suffix):
    write("c/README.txt", "Six people read aloud.")
    for each in utterances():
        save(f"c/{each.speaker}/{each.name}.wav", each.samples)
        write(f"c/{each.speaker}/{each.name}{suffix}", f"\ufeff{each.text.capitalize()}.\r\n")
    return "c"


def common_voice():
    for each in utterances():
        save(f"c/clips/{each.name}.wav", each.samples)
    rows = "".join(f'{each.speaker}\t{each.name}.wav\t"{each.text}!"\t2\t0\n' for each in utterances())
    write("c/validated.tsv", "client_id\tpath\tsentence\tup_votes\tdown_votes\n" + rows)
    return "c"


def nemo():
    rows = [
        {"audio_filepath": save(f"c/{each.name}.wav", each.samples), "duration": each.seconds}
        | {"text": each.text, "speaker": each.speaker}
        for each in utterances()
    ]
    return write("train.json", "\n".join(map(json.dumps, rows)))


def in_memory():
    cells = [{"array": each.samples, "sampling_rate": RATE} for each in utterances()]
    rows = [(each.text, each.speaker) for each in utterances()]
    return pd.DataFrame(rows, columns=["transcription", "speaker_id"]).assign(audio=cells)


def sittings():
    """One long recording for each speaker, with its utterances' starts, ends and texts."""
    for speaker in SPEAKERS:
        own = [each for each in utterances() if each.speaker == speaker]
        save(f"c/{speaker}/{speaker}.wav", np.concatenate([each.samples for each in own]))
        ends = np.cumsum([len(each.samples) for each in own]) / RATE
        yield (
            speaker,
            list(zip([0, *ends.tolist()], ends.tolist(), (each.text for each in own), strict=False)),
        )


def kaldi():
    rows = [(f"{name}-{n:02}", name, *span) for name, spans in sittings() for n, span in enumerate(spans)]
    write("c/wav.scp", "".join(f"{name} {name}/{name}.wav\n" for name in SPEAKERS))
    for file, form in {
        "segments": "{0} {1} {2} {3}",
        "text": "{0} <noise> {4}",
        "utt2spk": "{0} {1}",
    }.items():
        write(f"c/{file}", "".join(form.format(*row) + "\n" for row in rows))
    return "c"


def lhotse():
    rows = [
        {"id": f"{name}{start}", "recording_id": name, "start": start, "duration": end - start}
        | {"text": text, "speaker": name}
        for name, spans in sittings()
        for start, end, text in spans
    ]
    write("c/supervisions.jsonl", "\n".join(map(json.dumps, rows)))
    return "c"


def textgrids():
    for name, spans in sittings():
        textgrid(f"c/{name}/{name}.TextGrid", {"sentence": spans}, end=spans[-1][1])
    return "c"


def elan():
    for name, spans in sittings():
        document = Eaf()
        for start, end, text in spans:
            document.add_annotation("default", round(1000 * start), round(1000 * end), text)
        document.to_file(f"c/{name}/{name}.eaf")
    return "c"


LAYOUTS = {
    **{
        each.__name__: each
        for each in (librispeech, common_voice, nemo, in_memory, kaldi, lhotse, textgrids, elan)
    },
    "lab": lambda: beside(".lab"),
    "txt": lambda: beside(".txt"),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_every_layout_gives_the_words_their_times(layout):
    options = {"tier": "words", "top": 99, "per_class": "all", "out": False}
    found = featqual.run(LAYOUTS[layout](), "mfcc", "none", "hmm", **options)
    assert (found.corpus.aligned.utterances, len(found.corpus.speakers)) == (COUNT, 6)
    table = found.instances.table
    lengths = dict.fromkeys(table.text("item").counts(), ())
    for item, rows in table.text("item").groups().items():
        lengths[item] = table.numbers("duration")[rows]
    misses = np.concatenate([lengths[each.text] - np.ptp(each.times, axis=1) for each in utterances()])
    assert np.mean(np.abs(misses) < 0.05) > 0.9 and found.results[0].multiclass.value < 0.2


def test_align_never_replaces_the_transcripts():
    assert "is a part of the corpus" in refusal(featqual.align, textgrids(), out="c", force=True)
    for _ in range(2):  # a table's folder may hold the TextGrids of an earlier alignment
        assert len(featqual.align(in_memory(), out="aligned", force=True).paths) == COUNT


def test_show_lists_the_letters_and_decodes_nothing(monkeypatch):
    monkeypatch.setattr("featqual.reading.audio.decode", None)
    summary = shown(manifest())
    assert summary["classes"] == list(LETTERS) and summary["tier"] == "letters"
    count = sum(each.text.count("a") for each in utterances())
    assert summary["by_class"]["a"] | {"speakers": 6} == {"instances": count, "speakers": 6} | dict.fromkeys(
        ["shortest", "median", "longest"]
    )


def commands(kinds, repeats, text="turn on {}", **options):
    rows = [(f"{n}.wav", text.format(chr(0x3B1 + n % kinds))) for n in range(kinds * repeats)]
    for name, _ in rows:
        save(name, np.zeros(200))
    return inventory(pd.DataFrame(rows, columns=["path", "text"]), **options)


@pytest.mark.parametrize(
    ("kinds", "repeats", "text", "options"),
    [
        (50, 2, "turn on {}", {}),
        (51, 2, "on{}", {}),
        (51, 4, "打开{}", {}),
        (51, 4, "on {}", {"align": "none"}),
    ],
)
def test_words_and_few_commands_stay_classes(kinds, repeats, text, options):
    found = commands(kinds, repeats, text, **options)
    assert found.aligned is None and len(found.table.text("label").counts()) == kinds
    assert any("is a class. --align letters" in note for note in found.notes) == (kinds == 50)


def test_a_few_sentences_that_do_not_recur_are_told_how_much_is_needed():
    assert "at least 3 minutes" in refusal(featqual.run, manifest(count=20))


def test_text_that_looks_like_phones_gets_a_caution():
    assert not inventory(manifest()).cautions
    assert "--align tokens" in inventory(manifest(lambda _, each: " ".join("".join(each.words)))).cautions[0]


def test_many_texts_that_recur_are_refused_with_both_readings():
    message = refusal(commands, 51, 4)
    assert "--align none" in message and "--align letters" in message


@pytest.mark.parametrize(
    ("column", "options"), [("label", {}), ("Satz", {"columns": "label=Satz"}), ("intent", {})]
)
def test_only_text_is_aligned_unasked(column, options):
    corpus = manifest(column=column)
    assert "give --align letters" in refusal(featqual.run, corpus, **options)
    assert inventory(corpus, align="letters", **options).aligned.units == "letters"


def test_beside_a_label_it_is_the_text_that_is_aligned():
    table = pd.read_csv(manifest(folder=".")).assign(label="calm")
    assert inventory(table).aligned is None
    assert list(inventory(table, align="letters").table.text("label").counts()) == list(LETTERS)


def test_a_text_that_names_its_folder_leaves_the_folders_as_classes():
    for name in ("yes/1", "yes/2", "no/1", "no/2"):
        save(f"c/{name}.wav", np.zeros(400))
        write(f"c/{name}.txt", name[:-2])
    assert shown("c")["reader"] == "folder"


@pytest.mark.parametrize(
    ("texts", "options", "cause"),
    [
        (lambda n, _: f"今天的天气很好{chr(0x4E00 + n)}。", {}, "Give --lexicon"),
        (None, {"align": "tokens", "lexicon": __file__}, "Give one of them"),
        (None, {"lexicon": "absent.txt"}, "--lexicon must be a file"),
        (None, {"speakers": "ann,bob"}, "at least 3 minutes of transcribed speech, and manifest.csv has 1"),
        (lambda n, each: f"{each.text} {n}", {}, "digits or signs (90)"),
        (
            lambda n, _: " ".join(f"w{n}x{k}" for k in range(12)),
            {"align": "tokens"},
            "1,080 different tokens",
        ),
        (None, {"tier": "phones"}, "Phones come from --lexicon"),
        (None, {"align": "none", "tier": "words"}, "has no tiers"),
    ],
)
def test_refusals(texts, options, cause):
    assert cause in refusal(inventory, manifest(texts), **options)
