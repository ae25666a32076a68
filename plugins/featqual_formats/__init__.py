"""Readers of the layouts and annotation formats that speech corpora come in."""

import featqual
from featqual_formats.aligners import LibriSpeech, Mfa, Partitur, Whisper
from featqual_formats.ctm import Ctm
from featqual_formats.elan import Elan
from featqual_formats.folder import Folder
from featqual_formats.htk import Htk, Mlf
from featqual_formats.kaldi import Kaldi
from featqual_formats.labels import Audacity, Timit, Xlabel
from featqual_formats.lhotse import Lhotse
from featqual_formats.tables import Intervals, Item, Manifest
from featqual_formats.textgrid import TextGrid
from featqual_formats.transcripts import Transcripts


@featqual.hookimpl
def featqual_corpus_readers() -> list[type[featqual.CorpusReader]]:
    """Every built-in reader of files."""
    one_per_recording = [TextGrid, Elan, Timit, Htk, Xlabel, Audacity, Intervals, Mfa, Whisper, Partitur]
    return [Folder, Manifest, *one_per_recording, Mlf, Ctm, Item, LibriSpeech, Kaldi, Lhotse, Transcripts]
