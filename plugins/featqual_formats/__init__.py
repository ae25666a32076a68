"""Readers of the layouts and annotation formats that speech corpora come in."""

import featqual
from featqual_formats.aligners import Gentle, LibriSpeech, Mfa, Partitur
from featqual_formats.chat import Chat
from featqual_formats.ctm import Ctm
from featqual_formats.elan import Elan
from featqual_formats.folder import Folder
from featqual_formats.htk import Htk, Mlf
from featqual_formats.kaldi import Kaldi
from featqual_formats.labels import Audacity, Timit, Xlabel
from featqual_formats.lhotse import Lhotse
from featqual_formats.stm import Stm
from featqual_formats.subtitles import Subtitles
from featqual_formats.tables import Intervals, Item, Manifest
from featqual_formats.textgrid import TextGrid
from featqual_formats.transcripts import Transcripts
from featqual_formats.whisper import Whisper


@featqual.hookimpl
def featqual_corpus_readers() -> list[type[featqual.CorpusReader]]:
    """Every built-in reader of files."""
    labels = [TextGrid, Elan, Timit, Htk, Xlabel, Audacity, Intervals, Mfa, Gentle, Whisper, Partitur]
    lists = [Manifest, Mlf, Ctm, Stm, Item, LibriSpeech, Kaldi, Lhotse]
    return [Folder, *labels, *lists, Subtitles, Chat, Transcripts]
