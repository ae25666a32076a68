"""What only a corpus's audio can show: bad files, padding, copies, overlaps and confounded classes."""

from featqual.corpus.check.audio_check import AudioCheck, Checked
from featqual.corpus.check.origins import with_origins

__all__ = ["AudioCheck", "Checked", "with_origins"]
