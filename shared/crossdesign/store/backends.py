"""Where a store keeps its bytes: a local folder, or anything that fsspec reaches."""

import mmap
import os
import shutil
import uuid
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

Pieces = Iterable[bytes | memoryview]


class Entry(NamedTuple):
    key: str
    size: int
    modified: float


def write_atomically(path: Path, pieces: Pieces) -> None:
    """Readers see the whole file or none of it."""
    partial = path.with_name(f".{uuid.uuid4().hex}.partial")
    path.parent.mkdir(parents=True, exist_ok=True)
    try:
        with partial.open("wb") as file:
            file.writelines(pieces)
        partial.replace(path)
    except BaseException as error:
        with suppress(OSError):
            partial.unlink()
        if isinstance(error, OSError):
            error.filename = str(path)
        raise


class Folder:
    """Large files are mapped, so that all workers share one copy of a data set."""

    _MAPPED_FROM = 1 << 24

    def __init__(self, root: str) -> None:
        self._root = Path(root)

    def put(self, key: str, pieces: Pieces) -> None:
        write_atomically(self._root / key, pieces)

    def get(self, key: str) -> memoryview:
        with (self._root / key).open("rb") as file:
            if os.fstat(file.fileno()).st_size < self._MAPPED_FROM:
                return memoryview(file.read())
            return memoryview(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ))

    def exists(self, key: str) -> bool:
        return (self._root / key).exists()

    def names(self, folder: str) -> list[str]:
        return [entry.name for entry in os.scandir(self._root / folder)]

    def entries(self, folder: str) -> Iterator[Entry]:
        for path in (self._root / folder).rglob("*"):
            with suppress(FileNotFoundError):
                if path.is_file():
                    status = path.stat()
                    yield Entry(path.relative_to(self._root).as_posix(), status.st_size, status.st_mtime)

    def remove(self, key: str) -> None:
        if (path := self._root / key).is_dir():
            shutil.rmtree(path, ignore_errors=True)
        else:
            path.unlink()


class Remote:
    """An object store, where a finished upload is atomic."""

    def __init__(self, url: str) -> None:
        from fsspec.core import url_to_fs

        self._files, self._root = url_to_fs(url.rstrip("/"), use_listings_cache=False)

    def put(self, key: str, pieces: Pieces) -> None:
        self._files.pipe_file(f"{self._root}/{key}", b"".join(pieces))

    def get(self, key: str) -> memoryview:
        return memoryview(self._files.cat_file(f"{self._root}/{key}"))

    def exists(self, key: str) -> bool:
        return bool(self._files.exists(f"{self._root}/{key}"))

    def names(self, folder: str) -> list[str]:
        return [path.rpartition("/")[2] for path in self._files.ls(f"{self._root}/{folder}", detail=False)]

    def entries(self, folder: str) -> Iterator[Entry]:
        for path, info in self._files.find(f"{self._root}/{folder}", detail=True).items():
            modified = info.get("LastModified") or self._files.modified(path)
            yield Entry(path.removeprefix(f"{self._root}/"), info["size"], modified.timestamp())

    def remove(self, key: str) -> None:
        self._files.rm(f"{self._root}/{key}", recursive=True)
