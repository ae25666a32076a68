"""What only a corpus's audio can show: bad files, padding, copies, overlaps and confounded classes."""

from featqual.corpus.check.audio_check import AudioCheck
from featqual.corpus.check.origins import with_origins
from featqual.corpus.check.without_audio import NoAudioCheck

__all__ = ["AudioCheck", "NoAudioCheck", "with_origins"]
