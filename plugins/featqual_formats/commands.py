"""The shell commands that Kaldi and lhotse give in place of a path. None is ever run."""

import re
import shlex

# Each word of a command is followed by a space here, and a space within a word is a tab.
FILE = r"(?P<file>-|pipe:0?|[^- ][^ ]*) "
SPH2PIPE = r"(?:-p |-f (?:wav|rif|sph) |-c [12] )*"
FLAC = r"(?:-[cdsf]+ |-- |--(?:decode|stdout|silent|totally-silent) )*"
SOX = r"-[qGRD]+ |-V\d? |(?:-c|--channels) ?\d |--no-dither |--ignore-length |(?:-t|--type) ?(?!raw )\.?\w+ "
SOX_OUTPUT = r"-[LBsu12] |(?:-[rbe]|--rate|--bits|--encoding|--endian)[ =]?[\w.-]+ "
SOX_EFFECT = r"rate (?:-\w )*(?:[\d.]+k? )?|remix (?:\d+|-|1[,-]2) |channels \d |dither (?:-\w )?|downsample "
FFMPEG = (
    r"-(?:y|nostdin|hide_banner|nostats|vn|bitexact) |-(?:v|loglevel|threads|ar|ac|ab|b:a|sample_fmt) \w+ "
    r"|-f (?!s16|f32)\w+ |-(?:acodec|c:a|codec:a) \w+ |-map 0:(?:0|a|a:0) |-map_channel 0\.0\.\d+ "
    r"|-(?:af|filter:a) (?:pan=(?:mono|1c)\|c0=c\d+|aresample=(?:\d+|resampler=\w+)) "
)
DECODERS = {
    "cat": FILE,
    "sph2pipe": SPH2PIPE + FILE + SPH2PIPE,
    "flac": rf"(?=(?:.* )?(?:-[csf]*d|--decode)){FLAC}{FILE}{FLAC}",
    "sox": rf"(?:{SOX})*{FILE}(?:{SOX}|{SOX_OUTPUT})*- (?:{SOX_EFFECT})*",
    "ffmpeg": rf"(?:{FFMPEG})*-i {FILE}(?:{FFMPEG})*(?:-|pipe:1?|/dev/stdout) (?:{FFMPEG})*",
}
"""For each program, the arguments with which it only decodes, resamples or picks a channel."""
CHANNEL_OPTIONS = {
    "sph2pipe": (r"-c ([12]) ", 1),
    "sox": (r" remix (\d{1,3}) ", 1),
    "ffmpeg": (r"(?: 0\.0\.|c0=c)(\d{1,3}) ", 0),
}
"""How each program picks a channel, and what it calls the first."""
REFUSAL = (
    "featqual never runs commands, and this one does more than decode, resample or pick a channel with "
    "sph2pipe, flac, sox or ffmpeg. Write its output to a file, and give that file's path."
)


def decoded_file(command: str) -> tuple[str, int] | None:
    """The file and channel (0 for all) of a pipeline that only decodes; None for any other."""
    command = re.sub(r" (?:2>|<) ?/dev/null\b", "", command)
    if re.search(r"[;&<>`$\0]", command):
        return None
    path = ""
    channel = 0
    for stage in re.split(r"\|(?!c0=)", command):  # ffmpeg's pan=mono|c0=c1 is no pipe
        try:
            program, *words = shlex.split(stage) if re.search(r"""['"\\]""", stage) else stage.split()
        except ValueError:
            return None
        program = program.rpartition("/")[2]
        arguments = "".join(word.replace(" ", "\t") + " " for word in words)
        match = re.fullmatch(DECODERS[program], arguments) if program in DECODERS else None
        if not match:
            return None
        # The first stage must read a file, and each later one the stage before it.
        reads_file = not re.fullmatch("-|pipe:0?", match["file"])
        if reads_file and not path:
            path = match["file"].replace("\t", " ")
        elif reads_file or not path:
            return None
        if program in CHANNEL_OPTIONS and not channel:
            form, first_channel = CHANNEL_OPTIONS[program]
            if picked := re.search(form, arguments):
                channel = int(picked[1]) - first_channel + 1
    return path, channel
