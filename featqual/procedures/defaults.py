"""The built-in components that are used unless the user names others.

The core names a plugin here alone, and only in the notation that a user would type.
"""

FEATURES = "plp,mfcc,lfcc"
JUDGE = "hmm"
"""The classifier that the verdict rests on. A default run has no other measure."""
METRICS_WITHOUT_JUDGE = "q3,n3"
"""What `--classifier none` leaves, if no metric is named."""
NORMALISER = "pool"
"""What a measure that needs a fixed length gets, if no normaliser is chosen."""

GIVEN_UNIT_METRICS = "pnmi,purity"
"""What discrete units get in `score`, if no metric is named. They have no durations, and so no bit rate."""
UNIT_METRICS = f"{GIVEN_UNIT_METRICS},bitrate"
"""What a front end of discrete units gets, if no metric is named."""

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

FALSE_ALARMS = 0.01
"""The rate at which `--by misses` counts them."""
