"""Kaldi's flat-start training and alignment, with the defaults of its steps/train_mono.sh, as one job.

Its programs must be on the PATH, as after `micromamba create -n kaldi -c conda-forge kaldi`.
"""

import subprocess
from collections import defaultdict

import numpy as np

ROUNDS, GROWING_ROUNDS, GAUSSIANS = 40, 30, 1000
REALIGNING_ROUNDS = {*range(1, 11), *range(12, 21, 2), *range(23, 39, 3)}
SCALES = "--transition-scale=1.0 --acoustic-scale=0.1 --self-loop-scale=0.1"
SILENCE = 1
FIRST_EDGE = 0.0075
"""Half a hop before the centre of its first frame."""


def write_inputs(folder, table):
    """`table` has WAV paths and texts of small letters. Each word is spelt, and silence may follow it."""
    words = sorted({word for text in table.text for word in text.split()})
    letters = sorted(set("".join(words)))
    # State 0 starts, 1 is between words, and 2 leads through silence.
    arcs, states = ["0 1 0 0 0.693", "0 2 0 0 0.693", f"2 1 {SILENCE} 0"], 3
    for number, word in enumerate(words, 1):
        source, output = 1, number
        *firsts, last = (letters.index(letter) + 2 for letter in word)
        for phone in firsts:
            arcs.append(f"{source} {states} {phone} {output}")
            source, output, states = states, 0, states + 1
        arcs += [f"{source} {target} {last} {output} 0.693" for target in (1, 2)]
    chain = "".join(
        f"<State> {n} <PdfClass> {n} <Transition> {n} 0.75 <Transition> {n + 1} 0.25 </State>\n"
        for n in range(3)
    )
    phones = " ".join(map(str, range(1, len(letters) + 2)))
    numbers = {word: str(number) for number, word in enumerate(words, 1)}
    files = {
        "L.txt": [*arcs, "1"],
        "topo": [
            f"<Topology> <TopologyEntry> <ForPhones> {phones} </ForPhones>",
            chain,
            "<State> 3 </State> </TopologyEntry> </Topology>",
        ],
        "wav.scp": [f"{row:06} {path}" for row, path in enumerate(table.path)],
        "text": [
            f"{row:06} {' '.join(map(numbers.get, text.split()))}" for row, text in enumerate(table.text)
        ],
    }
    for name, lines in files.items():
        (folder / name).write_text("\n".join(lines) + "\n")
    return 3 * (len(letters) + 1)


def word_times(folder, table):
    """For each row that Kaldi could align, its words' starts and ends."""
    gaussians = write_inputs(folder, table)
    growth = (GAUSSIANS - gaussians) // GROWING_ROUNDS
    commands = [
        "compute-mfcc-feats --use-energy=false scp:wav.scp ark:raw",
        "compute-cmvn-stats ark:raw ark:cmvn",
        "apply-cmvn ark:cmvn ark:raw ark:- | add-deltas ark:- ark:feats",
        "fstcompile L.txt | fstarcsort --sort_type=olabel > L.fst",
        "gmm-init-mono '--train-feats=ark:subset-feats --n=10 ark:feats ark:-|' topo 39 model tree",
        "compile-train-graphs tree model L.fst ark:text ark:graphs",
        "align-equal-compiled ark:graphs ark:feats ark:ali",
    ]

    def realign(beam):
        return f"gmm-align-compiled {SCALES} --beam={beam} --retry-beam=40 model ark:graphs ark:feats ark:ali"

    for number in range(ROUNDS):
        if number in REALIGNING_ROUNDS:
            commands.append(realign(6 if number == 1 else 10))
        size = gaussians + growth * min(max(number - 1, 0), GROWING_ROUNDS)
        occupancy = 10 if number else 3
        commands.append("gmm-acc-stats-ali model ark:feats ark:ali sums")
        commands.append(
            f"gmm-est --min-gaussian-occupancy={occupancy} --mix-up={size} --power=0.25 model sums model"
        )
    commands += [realign(10), "ali-to-phones --ctm-output model ark:ali ctm"]
    subprocess.run(["bash", "-ec", "\n".join(commands)], cwd=folder, check=True, capture_output=True)

    letters = defaultdict(list)
    for row, _, start, length, phone in map(str.split, (folder / "ctm").read_text().splitlines()):
        if int(phone) != SILENCE:
            letters[int(row)].append(FIRST_EDGE + float(start) + np.array([0, float(length)]))
    times = {}
    for row, spans in letters.items():
        ends = np.cumsum(list(map(len, table.text[row].split())))
        times[row] = np.c_[np.array(spans)[np.r_[0, ends[:-1]], 0], np.array(spans)[ends - 1, 1]]
    return times
