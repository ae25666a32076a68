"""abx and ap against plain loops, fastabx and scikit-learn."""

from collections import Counter, defaultdict
from dataclasses import replace
from itertools import permutations

import numpy as np
import pytest
from featqual_pairs.frames import FrameKernel
from sklearn.metrics import average_precision_score

import featqual
from benchmarks.abx import write_real
from benchmarks.pairs import speech
from tests.pairs.made import create, trial_of, walks
from tests.support import shared


def make_trial(groups, seed=0, count=44):
    """Unbalanced, with missing cells, repeated instances, single frames and a few non-members."""
    rng = np.random.default_rng(seed)
    labels, speakers = rng.integers(0, 4, count), rng.integers(0, 3 if groups == "random" else 5, count)
    stock = walks(rng.integers(1, 7, 30), 3, seed)
    columns = {"previous": ["a", "b"], "next": [*"aaaaab"], "origin": [""] * 9 + ["x", "y"]}
    return trial_of(
        [stock[pick] for pick in rng.integers(0, 30, count)],
        labels,
        speakers,
        rng.integers(-1, 5, count) if groups == "random" else np.array([0, 1, 1, -1, 4])[speakers],
        members=np.arange(3, count),
        items=rng.integers(-1, 6, count),
        **{name: featqual.Column.of(rng.choice(values, count)) for name, values in columns.items()},
    )


def distances_of(trial):
    return create("dtw:distance=angular").pairwise(trial.tests, trial.tests)


def comparable(trial, same_item):
    """The ordered pairs of members that count."""
    apart = [trial.origins] if same_item else [trial.origins, trial.items]
    return {(i, j) for i, j in permutations(trial.members, 2) if not any(c[i] == c[j] >= 0 for c in apart)}


def mean_over_last(values):
    groups = defaultdict(list)
    for key, value in values.items():
        groups[key[:-1]].append(value)
    return {key: np.mean(group) for key, group in groups.items()}


def plain_abx(trial, speakers="across", contexts="any", same_item=True):
    """The error per ordered class pair."""
    d, label, speaker, errors = distances_of(trial), trial.labels, trial.speakers, {}
    neighbours = zip(*(trial.instances.text(name).texts() for name in ("previous", "next")), strict=True)
    context, pairs = (
        [each if contexts == "within" else None for each in neighbours],
        comparable(trial, same_item),
    )
    for a, x in pairs:
        if label[a] == label[x] and (speaker[a] == speaker[x]) == (speakers == "within"):
            for b in trial.members:
                alike = speaker[b] == speaker[a] and context[a] == context[b] == context[x]
                if alike and label[b] != label[a] and (b, x) in pairs:
                    key = label[a], label[b], speaker[a], (speaker[x], context[x]), (a, b, x)
                    errors[key] = 0.5 + 0.5 * np.sign(d[x, a] - d[x, b])
    return mean_over_last(mean_over_last(mean_over_last(errors)))


def plain_ap(trial, pairs, same_item):
    d, label, speaker = distances_of(trial).astype(np.float32), trial.labels, trial.speakers
    listed = [
        (d[i, j], label[i] == label[j], speaker[i] != speaker[j])
        for i, j in comparable(trial, same_item)
        if i < j
    ]
    distance, same, differs = map(np.array, zip(*listed, strict=True))
    if pairs == "swdp":  # the precision over all pairs, at each same-word different-speaker pair
        return np.mean([same[distance <= limit].mean() for limit in distance[same & differs]])
    kept = differs | (pairs == "all")
    return average_precision_score(same[kept], -distance[kept])


@pytest.mark.parametrize("groups", ["speakers", "random"])
@pytest.mark.parametrize("same_item", [True, False])
class TestWithReplicates:
    @pytest.mark.parametrize("speaker", ["across", "within"])
    @pytest.mark.parametrize("context", ["any", "within"])
    def test_abx(self, groups, same_item, speaker, context, monkeypatch):
        trial = make_trial(groups, count=60)
        tables = [
            plain_abx(each, speaker, context, same_item) for each in [trial, *map(trial.without, range(5))]
        ]
        expected = [np.mean(list(table.values())) for table in tables]
        for side, joined, means in [(4096, 128, 2**24), (5, 1, 2**24), (4096, 20, 150), (3, 128, 1)]:
            monkeypatch.setattr("featqual_pairs.abx_pools.JOINED", joined)
            monkeypatch.setattr("featqual_pairs.abx_pools.SIDE", side)
            monkeypatch.setattr("featqual_pairs.abx.MOST_MEANS", means)
            score = create(f"abx:speaker={speaker}:context={context}:same_item={same_item}").estimate(trial)
            np.testing.assert_allclose([score.value, *score.replicates], expected, rtol=1e-12)
        for a, b in tables[0]:
            both = [tables[0][pair] for pair in [(a, b), (b, a)] if pair in tables[0]]
            assert score.pairs[a, b] == score.pairs[b, a] == pytest.approx(np.mean(both))

    @pytest.mark.parametrize("pairs", ["across", "all", "swdp"])
    def test_ap(self, groups, same_item, pairs):
        trial = make_trial(groups)
        score = create(f"ap:pairs={pairs}:same_item={same_item}").estimate(trial)
        expected = [plain_ap(each, pairs, same_item) for each in [trial, *map(trial.without, range(5))]]
        np.testing.assert_allclose([score.value, *score.replicates], expected, rtol=1e-9)


def test_a_context_that_is_cut_into_parts_counts_each_cell_once(monkeypatch):
    """The last speaker has only the two rare classes, so its part is small."""
    speakers, labels = [0] * 12 + [1] * 4 + [2] * 4, [0, 1] * 5 + [2, 3] + [0, 1, 2, 3] + [2, 2, 3, 3]
    same = featqual.Column.of("a" * 20)
    trial = trial_of(walks([3] * 20, 3), labels, speakers, previous=same, next=same)
    monkeypatch.setattr("featqual_pairs.abx_pools.SIDE", 8)
    assert create("abx").score(trial) == pytest.approx(np.mean(list(plain_abx(trial).values())))


def test_the_three_average_precisions_by_hand():
    """Nearest first: one word of one speaker; two words; one word of two speakers, twice; two words."""
    frames = [[[np.cos(angle), np.sin(angle)]] for angle in (0, 0.1, 0.7, 1.1)]
    trial = trial_of(frames, [0, 0, 0, 1], [0, 0, 1, 1])
    scores = [create(f"ap:pairs={pairs}").estimate(trial) for pairs in ("across", "all", "swdp")]
    assert [each.value for each in scores] == pytest.approx([1, (1 + 2 / 3 + 3 / 4) / 3, (2 / 3 + 3 / 4) / 2])
    assert [each.chance for each in scores] == [0.5, 0.5, 0.5]


def test_only_pairs_that_share_a_context_are_computed(monkeypatch):
    trial, computed, tile = make_trial("speakers"), [], FrameKernel.tile
    sizes = Counter(zip(*(trial.instances.text(name).texts() for name in ("previous", "next")), strict=True))

    def counted(self, rows, columns, wanted):
        computed.append(wanted[0].sum())
        return tile(self, rows, columns, wanted)

    monkeypatch.setattr(FrameKernel, "tile", counted)
    create("abx:context=within").score(trial)
    assert 0 < sum(computed) <= sum(size * (size - 1) / 2 for size in sizes.values())


def test_contexts_that_hold_no_triplet_are_refused():
    trial = trial_of(walks([3] * 4, 2), [0, 1, 0, 1], [0, 0, 1, 1], previous=featqual.Column.of("abab"))
    with pytest.raises(featqual.InputError, match=r"no context.*--per-class all"):
        create("abx:context=within").score(trial)
    with pytest.raises(featqual.InputError, match="these have none"):
        create("abx:context=within").score(trial_of(trial.tests, trial.labels, trial.speakers))


def test_the_figures_of_fastabx_on_real_triphones(tmp_path):
    """As `benchmarks.abx.fastabx` gave them with fastabx 0.10, for the same files."""
    shared("corpora", "an4")
    frequency = write_real(tmp_path, "an4")
    figures = {"across": 0.2019204, "within": 0.0882353}
    experiment = featqual.run(
        corpus=tmp_path / "phones.item",
        features=[f"precomputed:path={tmp_path / 'features'}:hop=1/{frequency}"],
        metrics=[f"abx:context=within:speaker={speaker}" for speaker in figures],
        out=False,
    )
    found = [result["value"] for result in experiment.to_dict()["results"]]
    assert found == pytest.approx(list(figures.values()), abs=1e-5)


@pytest.mark.parametrize(
    ("corpus", "classes", "across", "within"),
    [("arctic", "ch,jh,th,y", 0.232380, 0.166904), ("fsdd", "0,5,9", 0.116072, 0.010441)],
)
def test_the_figures_of_fastabx_in_any_context(corpus, classes, across, within, monkeypatch):
    shared("corpora", corpus)
    # fastabx was given the frames of audio that kept its mean.
    monkeypatch.setattr("featqual.corpus.check.track.centred", lambda samples, *_: samples)
    trial = trial_of(*speech(corpus, classes=classes, per_class="all"))
    found = [create(f"abx:speaker={speaker}").score(trial) for speaker in ("across", "within")]
    assert found == pytest.approx([across, within], abs=1e-4)


def test_features_that_never_change_score_at_chance():
    trial = replace(make_trial("random"), tests=featqual.Sequences.pack(np.ones((44, 3, 2))))
    assert create("abx").score(trial) == 0.5


@pytest.mark.parametrize("name", ["abx", "ap"])
@pytest.mark.filterwarnings("error")
def test_members_that_give_no_value(name):
    trial = make_trial("speakers")
    for members in (np.flatnonzero(trial.speakers == 0), np.array([], int)):
        score = create(name).estimate(replace(trial, members=members))
        assert np.isnan([score.value, *score.replicates]).all()


def test_unknown_speakers_count_as_one():
    trial = replace(make_trial("random"), speakers=np.full(44, -1))
    within = create("abx:speaker=within")
    within.check(trial.labels, trial.speakers)
    assert within.score(trial) == pytest.approx(np.mean(list(plain_abx(trial, "within").values())))


@pytest.mark.parametrize(
    ("spelling", "labels", "speakers", "message"),
    [
        ("abx", [0, 0, 1, 1], [-1] * 4, "speaker=within"),
        ("abx", [0, 0, 1, 1], [0, 1, 2, 3], "speaker of two classes"),
        ("abx:speaker=within", [0, 0, 1, 1], [0, 1, 0, 1], "two instances of one class"),
        ("abx", np.arange(8000) // 2, np.arange(8000) % 2, "--top"),
        ("ap", [0, 0, 1, 1], [0, 0, 1, 1], "two speakers share"),
        ("ap", np.arange(20_000) % 3, np.arange(20_000) % 2, "100,000,000.*--per-class"),
    ],
)
def test_samples_that_cannot_be_scored(spelling, labels, speakers, message):
    with pytest.raises(featqual.InputError, match=message):
        create(spelling).check(np.array(labels), np.array(speakers))
