"""What only a corpus's audio can show."""

from featqual.corpus.check.decoding import AudioCheck

__all__ = ["AudioCheck"]
