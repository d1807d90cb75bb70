"""Finding a recipe's raw files: in the user's folder, or by downloading them."""

import shutil
import tarfile
import zlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

import pooch

from onmt_admix.util.errors import UserError

_RETRIES = 3


@dataclass(frozen=True)
class Source:
    """One download: a `.tgz` that holds the named files, or the one file itself, gzipped."""

    files: tuple[str, ...]
    url: str | None = None  # None for a licensed corpus
    checksum: str | None = None

    @property
    def name(self) -> str:
        return PurePosixPath(self.url or self.files[0]).name


def download(sources: Sequence[Source], cache: Path, mirror: str | None) -> list[Path]:
    """Fetch what the cache lacks, from each source's address or from `mirror/NAME`."""
    paths = []
    for source in sources:
        if source.url is None:
            raise UserError("this corpus is licensed and cannot be downloaded. Give --from FOLDER.")
        url = f"{mirror.rstrip('/')}/{source.name}" if mirror else source.url
        try:
            registry, urls = {source.name: source.checksum}, {source.name: url}
            store = pooch.create(cache, "", registry=registry, urls=urls, retry_if_failed=_RETRIES)
            path = store.fetch(source.name, progressbar=True)
        except (OSError, ValueError) as error:  # the latter is a wrong checksum
            raise UserError(
                f"cannot download {url}: {error}\n"
                "Try again, or fetch the files yourself and give --from FOLDER."
            ) from None
        paths.append(Path(path))
    return paths


def list_folder(folder: Path) -> list[Path]:
    if not folder.is_dir():
        raise UserError(f"--from {folder}: not a folder.")
    return sorted(path for path in folder.rglob("*") if path.is_file())


def locate(sources: Sequence[Source], available: Iterable[Path], scratch: Path) -> dict[str, Path]:
    """Each file of the sources: as it is, gzipped, or unpacked from its archive into `scratch`."""
    by_name: dict[str, list[Path]] = {}
    for path in available:
        by_name.setdefault(path.name, []).append(path)

    def find(name: str) -> Path | None:
        paths = by_name.get(name) or by_name.get(f"{name}.gz", [])
        if len(paths) > 1:
            raise UserError(f"both {paths[0]} and {paths[1]} could be meant. Narrow --from.")
        return paths[0] if paths else None

    found = {}
    for source in sources:
        found.update({name: file for name in source.files if (file := find(name))})
        lacking = set(source.files) - set(found)
        if lacking and source.name.endswith(".tgz") and (archive := find(source.name)):
            found.update(_unpack(archive, lacking, scratch))
    if missing := [name for source in sources for name in source.files if name not in found]:
        raise UserError(
            f"the raw corpus lacks {', '.join(missing)}. A --from folder must hold these files, "
            "plain, gzipped or in the archives that they were published in."
        )
    return found


def _unpack(archive: Path, names: set[str], scratch: Path) -> dict[str, Path]:
    """Copy out regular files under our own names, so that no path in the archive is followed."""
    found = {}
    try:
        with tarfile.open(archive) as tar:
            for member in tar:
                name = PurePosixPath(member.name).name
                if name in names and member.isfile() and (content := tar.extractfile(member)):
                    found[name] = scratch / name
                    with open(found[name], "wb") as file:
                        shutil.copyfileobj(content, file)
    except (tarfile.TarError, EOFError, zlib.error):
        raise UserError(f"{archive}: not a whole archive. Delete it and fetch it again.") from None
    return found
