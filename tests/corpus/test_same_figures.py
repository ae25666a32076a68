"""One set of arctic instances, written in each format, gives the same figures through every reader."""

import json
import shutil
from pathlib import Path

import pytest
import soundfile
from praatio.textgrid import openTextgrid
from pympi import Eaf

import featqual
from tests.corpus.helpers import textgrid, write
from tests.support import shared

NAMES = [(speaker, f"arctic_a000{number}") for speaker in ("bdl", "slt") for number in range(1, 7)]


@pytest.fixture(scope="module")
def phones():
    """By (speaker, sentence): (start, end, label) rows that leave no gaps."""
    grids = {}
    for speaker, sentence in NAMES:
        grids[speaker, sentence] = openTextgrid(
            shared("corpora/arctic", speaker, f"{sentence}.TextGrid"), True
        )
    return {
        name: [(start, end, label or "sil") for start, end, label in grid.getTier("phones").entries]
        for name, grid in grids.items()
    }


def copy_audio(root):
    """With a mean of exactly 0, since a .item corpus is the only one to keep its mean."""
    for speaker, sentence in NAMES:
        (root / speaker).mkdir(parents=True, exist_ok=True)
        samples, rate = soundfile.read(shared("corpora/arctic", speaker, f"{sentence}.flac"), dtype="int16")
        each, rest = divmod(int(samples.sum()), len(samples))
        samples -= each
        samples[:rest] -= 1
        soundfile.write(root / speaker / f"{sentence}.flac", samples, rate)


def figures(out, corpus, **options):
    # Not every format can name an item, so the pattern gives them all the same ones.
    options = {"pattern": "{item}.flac", "top": 5, "per_class": 12} | options
    experiment = featqual.run(
        corpus=corpus, features=["mfcc"], metrics=["q3"], classifiers=["dtw"], out=out, cache=False, **options
    )
    results = experiment.to_dict()["results"]
    assert len(experiment.instances.id) == 60
    return [(row["value"], row["low"], row.get("multiclass_error")) for row in results]


def flat(phones):
    return [(*name, *row) for name, rows in phones.items() for row in rows]


def beside(suffix, line, header=""):
    def writer(root, phones):
        for (speaker, sentence), rows in phones.items():
            write(root / speaker / f"{sentence}{suffix}", header + "".join(line(*row) + "\n" for row in rows))

    return writer


def single(name, line, header=""):
    def writer(root, phones):  # backwards, since the order of rows must not matter
        write(root / name, header + "".join(line(*row) + "\n" for row in reversed(flat(phones))))

    return writer


def htk_line(start, end, label):
    return f"{start * 1e7:.0f} {end * 1e7:.0f} {label}"


def praat(form, tier="phones", folder="."):
    def writer(root, phones):
        for (speaker, sentence), rows in phones.items():
            tiers = {tier.format(speaker): rows, "notes": [(0, 1, "x")]}
            textgrid(root / folder / speaker / f"{sentence}.TextGrid", tiers, form, rows[-1][1])
        return {} if folder == "." else {"annotations": root / folder}

    return writer


def elan(root, phones):
    for (speaker, sentence), rows in phones.items():
        document = Eaf()
        document.add_tier(f"ph@{speaker.upper()}", part=speaker)
        for start, end, label in rows:
            document.add_annotation(f"ph@{speaker.upper()}", round(start * 1000), round(end * 1000), label)
        document.to_file(root / speaker / f"{sentence}.eaf")
    return {"tier": "ph@*"}


def timit(root, phones):
    for (speaker, sentence), rows in phones.items():
        stem = root / "TRAIN/DR1" / f"M{speaker.upper()}0" / sentence.upper()
        write(f"{stem}.PHN", "".join(f"{a * 16000:.0f} {b * 16000:.0f} {label}\n" for a, b, label in rows))
        soundfile.write(
            f"{stem}.WAV", *soundfile.read(root / speaker / f"{sentence}.flac", dtype="int16"), format="NIST"
        )
        (root / speaker / f"{sentence}.flac").unlink()
    return {"pattern": None}


def mlf(root, phones):
    blocks = (
        f'"*/{speaker}/{sentence}.lab"\n' + "".join(htk_line(*row) + "\n" for row in rows) + ".\n"
        for (speaker, sentence), rows in phones.items()
    )
    write(root / "all.mlf", "#!MLF!#\n" + "".join(blocks))


def kaldi(root, phones):
    write(root / "wav.scp", "".join(f"{who}-{what} flac -cds {who}/{what}.flac |\n" for who, what in phones))
    single("segments", lambda who, what, a, b, label: f"{who}-{what}-{a} {who}-{what} {a} {b}")(root, phones)
    single("text", lambda who, what, a, b, label: f"{who}-{what}-{a} {label}")(root, phones)
    single("utt2spk", lambda who, what, a, b, label: f"{who}-{what}-{a} {who}")(root, phones)


def lhotse_json(root, phones):
    recordings = (
        {"id": who + what, "sources": [{"type": "file", "channels": [0], "source": f"{who}/{what}.flac"}]}
        for who, what in phones
    )
    write(root / "recordings.jsonl", "\n".join(map(json.dumps, recordings)))
    supervisions = [
        {"id": f"{who}{what}{a}", "recording_id": who + what, "start": a, "duration": b - a}
        | {"text": label, "speaker": who}
        for who, what, a, b, label in flat(phones)
    ]
    write(root / "supervisions.json", json.dumps(supervisions, indent=1))


def lhotse_itself(kind):
    def writer(root, phones):
        lhotse = pytest.importorskip("lhotse")
        recordings, supervisions = [], []
        for (who, what), rows in phones.items():
            recordings.append(lhotse.Recording.from_file(root / who / f"{what}.flac", who + what))
            items = [lhotse.supervision.AlignmentItem(label, a, b - a) for a, b, label in rows]
            supervisions.append(
                lhotse.SupervisionSegment(
                    who + what,
                    who + what,
                    0,
                    recordings[-1].duration,
                    0,
                    "…",
                    None,
                    who,
                    alignment={"phone": items},
                )
            )
        sets = (
            lhotse.RecordingSet.from_recordings(recordings),
            lhotse.SupervisionSet.from_segments(supervisions),
        )
        if kind == "cuts":  # these start later than their recordings
            cuts = lhotse.CutSet.from_manifests(*sets).map(lambda cut: cut.truncate(offset=0.5))
            cuts.to_file(root / "cuts.jsonl.gz")
        elif kind == "ctm":
            sets[1].map(
                lambda each: lhotse.utils.fastcopy(each, recording_id=f"{each.id[:3]}_{each.id[3:]}")
            ).write_alignment_to_ctm(root / "all.ctm", "phone")
        else:
            sets[0].to_file(root / "arctic_recordings_all.jsonl.gz")
            sets[1].to_file(root / "arctic_supervisions_all.jsonl.gz")

    return writer


WRITERS = {
    "short TextGrid": praat("short_textgrid"),
    "aligner's folder": praat("long_textgrid", "{} - phones", "../aligned"),
    "csv": single("m.csv", "{0}/{1}.flac,{4},{0},{2},{3}".format, "path,label,speaker,start,end\n"),
    "tsv": single("m.tsv", "{2}\t{3}\t{4}\t{0}\t{0}/{1}.flac".format, "start\tend\tlabel\tspeaker\tpath\n"),
    "elan": elan,
    "timit": timit,
    "htk": beside(".lab", htk_line),
    "mlf": mlf,
    "xlabel": beside(".lab", "{1:.5f} 125 {2}".format, "separator ;\nnfields 1\n#\n"),
    "audacity": beside(".txt", "{:.6f}\t{:.6f}\t{}".format),
    "kaldi": kaldi,
    "ctm": single("all.ctm", lambda who, what, a, b, label: f"{who}_{what} 1 {a:.2f} {b - a:.2f} {label}"),
    "item": single(
        "all.item", "{0}_{1} {2} {3} {4} x x {0}".format, "#file onset offset #phone a b speaker\n"
    ),
    "lhotse": lhotse_json,
    "lhotse's own supervisions": lhotse_itself("supervisions"),
    "lhotse's own cuts": lhotse_itself("cuts"),
    "lhotse's own ctm": lhotse_itself("ctm"),
}


@pytest.fixture(scope="module")
def expected(tmp_path_factory):
    root = tmp_path_factory.mktemp("original") / "corpus"
    copy_audio(root)
    for speaker, sentence in NAMES:
        name = Path(speaker, f"{sentence}.TextGrid")
        shutil.copyfile(shared("corpora/arctic", name), root / name)
    return figures(root.parent / "run.h5", root)


@pytest.mark.filterwarnings("ignore:A lambda was passed")
@pytest.mark.parametrize("format", WRITERS)
def test_every_format_gives_the_figures_of_the_original_textgrids(format, phones, expected, tmp_path):
    copy_audio(root := tmp_path / "corpus")
    options = WRITERS[format](root, phones) or {}
    assert figures("run.h5", root, **options) == expected
    assert 0 < expected[1][0] < 0.4
