"""Downloads a named corpus. Its folder appears whole or not at all."""

import re
import sys
import tarfile
import tempfile
import zipfile
from dataclasses import dataclass
from pathlib import Path, PurePosixPath, PureWindowsPath

from rich.console import Console
from rich.progress import DownloadColumn, Progress, TaskID

from featqual.components.errors import InputError
from featqual.components.wording import visible
from featqual.corpus.find.catalogue import NamedCorpus

TIMEOUT = 60
"""Seconds to wait for the server."""


@dataclass
class _PoochProgress:
    """A task of rich's, with the methods that pooch calls. It sets `total` once the server answers."""

    progress: Progress
    task: TaskID
    total: int = 0

    def update(self, size: int) -> None:
        self.progress.update(self.task, total=self.total or None, advance=size)

    def reset(self) -> None:
        self.progress.reset(self.task)

    def close(self) -> None:
        self.progress.stop_task(self.task)


def fetch(entry: NamedCorpus) -> None:
    """Download the entry's archive, verify its checksum, and unpack it at `entry.location`."""
    if not entry.url:
        raise InputError(
            f"'{entry.name}' cannot be fetched. {entry.about} `featqual corpus list` shows those that can."
        )
    if not re.match(r"https?://", entry.url) or not re.fullmatch(r"[0-9a-fA-F]{64}", entry.sha256):
        raise InputError(
            f"{entry.file}: [{entry.name}] needs an http or https url, and the archive's sha256."
        )
    for line in (entry.about, f"Licence: {entry.licence or 'not stated'}", f"Downloading {entry.url}"):
        print(visible(line), file=sys.stderr)
    target = entry.location
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        scratch = tempfile.TemporaryDirectory(prefix=".featqual-fetch-", dir=target.parent)
    except OSError as error:
        way_out = "Set FEATQUAL_DATA to a folder that you can write in."
        raise InputError(f"Cannot write in {target.parent}: {error.strerror}. {way_out}") from error
    with scratch as folder:
        archive = _download(entry, Path(folder))
        print("Checksum verified. Unpacking…", file=sys.stderr)
        unpacked = Path(folder, "corpus")
        _unpack(archive, unpacked, entry.url)
        unpacked.rename(target)


def _download(entry: NamedCorpus, folder: Path) -> Path:
    import pooch

    pooch.get_logger().setLevel("ERROR")
    console = Console(stderr=True)
    columns = (*Progress.get_default_columns(), DownloadColumn())
    with Progress(*columns, console=console, transient=True, disable=not console.is_terminal) as progress:
        bar = _PoochProgress(progress, progress.add_task("Downloading", total=None))
        downloader = pooch.HTTPDownloader(progressbar=bar, chunk_size=2**16, timeout=TIMEOUT)
        try:
            pooch.retrieve(entry.url, f"sha256:{entry.sha256}", "archive", folder, downloader=downloader)
        except OSError as error:
            way_out = f"Try again, or download it yourself and unpack it in {entry.location}."
            raise OSError(f"Cannot download {entry.url}: {error}. {way_out}") from error
        except ValueError as error:
            raise InputError(
                f"What {entry.url} sent does not have the checksum {entry.sha256}, so it was deleted. Try "
                f"again; if the archive has changed and you trust it, give its sha256 in ./corpora.toml."
            ) from error
    return folder / "archive"


def _unpack(archive: Path, folder: Path, url: str) -> None:
    """pooch's own unpackers let a member leave the folder, or move it in silence."""

    def require_inside(name: str) -> None:
        if any(path.anchor or ".." in path.parts for path in (PurePosixPath(name), PureWindowsPath(name))):
            raise tarfile.TarError(f"'{name}' leaves its folder")

    def check_member(member: tarfile.TarInfo, destination: str) -> tarfile.TarInfo | None:
        require_inside(member.name)
        return tarfile.data_filter(member, destination)

    folder.mkdir()
    try:
        if tarfile.is_tarfile(archive):
            with tarfile.open(archive) as tar:
                tar.extractall(folder, filter=check_member)
        else:
            with zipfile.ZipFile(archive) as zipped:
                for name in zipped.namelist():
                    require_inside(name)
                zipped.extractall(folder)
    except (tarfile.TarError, zipfile.BadZipFile, EOFError) as error:
        raise InputError(
            f"{url} is not a safe tar or zip archive: {error}. Nothing was kept. Get it from its makers."
        ) from error
