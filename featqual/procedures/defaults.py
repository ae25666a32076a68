"""The built-in components that are used unless the user names others.

The core names a plugin here alone, and only in the notation that a user would type.
"""

FEATURES = "plp,mfcc,lfcc"
METRICS = "q3,n3"
JUDGE = "hmm"
"""The classifier that the verdict rests on."""
CLASSIFIERS = f"{JUDGE},dtw"
NORMALISER = "pool"
"""What a measure that needs a fixed length gets, if no normaliser is chosen."""

_LABEL_METRICS = "pnmi,purity"
UNIT_METRICS = f"{_LABEL_METRICS},bitrate"
"""What a front end of discrete units gets besides `METRICS`."""
GIVEN_UNIT_METRICS = f"{METRICS},{_LABEL_METRICS}"
"""The metrics of `score` where it is given discrete units. They have no durations, and so no bit rate."""

NOISE = "noise:snr={ratio}"
"""What `--snr` is short for."""
RECORDED_NOISE = "noise:snr={ratio}:path={path}"
"""What `--snr` with `--noise` is short for."""

ALIGNER_FEATURES = "mfcc:c0=true"
"""What transcripts are aligned by, whatever is then compared."""

EXTRACTED_FEATURES = "mfcc"
"""What `extract` writes."""

_CEPSTRAL_RANGES = "order=6..20:c0=true|false:window=0.015..0.04:deltas=0..2:cmvn=none|recording|speaker"
SEARCHED_FEATURES = (
    f"mfcc:{_CEPSTRAL_RANGES}:bands=22..40",
    f"plp:{_CEPSTRAL_RANGES}",
    f"lfcc:{_CEPSTRAL_RANGES}:bands=22..40",
)
"""What `tune` searches."""

LILEIKYTE_METRICS = "q1,q2,q3,q4,q5"
LILEIKYTE_CLASSIFIER = "dtw"

CABRAL_FEATURES = "mfcc:order=8:hop=0.001"
CABRAL_SYSTEMS = {
    "TS": ("ts", "knn:templates=10"),
    "DTW": ("none", "dtw:templates=10"),
    "ITS": ("its", "knn:templates=10"),
    "NNTS1": ("nnts:expand=1:targets=kmeans", "knn:templates=10"),
    "NNTS2": ("nnts:targets=kmeans", "knn:templates=10"),
}
"""The normaliser and classifier of each of the paper's systems."""
