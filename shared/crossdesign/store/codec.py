"""The bytes of an artifact: a JSON tree, the raw arrays that it points to, and a checksum. No pickle.

Layout: ``XDA``, the format version (1 byte), the length of the JSON (8 bytes), the JSON, each array or byte string
at a multiple of 64 bytes, and the CRC-32 of all that (4 bytes). Arrays are read in place, so a local file is mapped
rather than copied. An object that occurs twice is stored once.
"""

import dataclasses
import json
import pkgutil
import struct
import zlib
from collections.abc import Iterator, Mapping
from functools import cache
from typing import Any

_HEAD = struct.Struct("<3sBQ")
_MAGIC, _VERSION, _ALIGNMENT = b"XDA", 1, 64
_RECORDS = {
    **dict.fromkeys(("Dataset", "Layer", "Part"), "crossdesign.contracts.data"),
    **dict.fromkeys(("Ranking", "Clustering", "Fit", "Prediction"), "crossdesign.contracts.outputs"),
}


class Damaged(ValueError):
    """The bytes are not a whole artifact."""


@cache
def _record(name: str) -> Any:
    return pkgutil.resolve_name(f"{_RECORDS[name]}:{name}")


def _padding(size: int) -> int:
    return -size % _ALIGNMENT


def encode(tree: Any) -> Iterator[bytes | memoryview]:
    """The artifact in pieces. A value that cannot be stored raises ``TypeError`` at the first piece."""
    blobs: list[bytes | memoryview] = []
    numbers: dict[int, tuple[int, Any]] = {}  # holding each object keeps its id from being used again
    end = 0

    def place(blob: bytes | memoryview) -> list[int]:
        nonlocal end
        start, end = end, end + len(blob) + _padding(len(blob))
        blobs.extend([blob, bytes(_padding(len(blob)))])
        return [start, len(blob)]

    def describe(value: Any) -> Any:
        if id(value) in numbers:
            return {"$": "same", "id": numbers[id(value)][0]}
        name = type(value).__name__
        if isinstance(value, Mapping):
            return dict(value)
        if isinstance(value, bytes | memoryview):
            return {"$": "bytes", "at": place(value)}
        if name in _RECORDS:
            fields = ((field.name, getattr(value, field.name)) for field in dataclasses.fields(value))
            described: dict[str, Any] = {"$": name, "fields": {key: item for key, item in fields if item is not None}}
        elif not hasattr(value, "__array__") or (array := value.__array__()).dtype.kind not in "biufU":
            raise TypeError(f"a value of type {name} cannot be stored")
        elif not array.ndim:
            return array.item()
        else:
            raw = memoryview(array.ravel().view("u1"))
            described = {"$": "array", "dtype": array.dtype.str, "shape": array.shape, "at": place(raw)}
        numbers[id(value)] = (len(numbers), value)
        return {**described, "id": len(numbers) - 1}

    text = json.dumps(tree, default=describe, separators=(",", ":")).encode()
    text += b" " * _padding(_HEAD.size + len(text))
    checksum = 0
    for piece in (_HEAD.pack(_MAGIC, _VERSION, len(text)), text, *blobs):
        checksum = zlib.crc32(piece, checksum)
        yield piece
    yield checksum.to_bytes(4, "little")


def decode(raw: memoryview) -> Any:
    """The tree, with read-only arrays and byte strings that are views of ``raw``."""
    if len(raw) < _HEAD.size + 4 or zlib.crc32(raw[:-4]) != int.from_bytes(raw[-4:], "little"):
        raise Damaged("its checksum is wrong")
    magic, version, length = _HEAD.unpack_from(raw)
    if (magic, version) != (_MAGIC, _VERSION):
        raise Damaged(f"it has format version {version}")
    blobs = raw[_HEAD.size + length :]
    objects: dict[int, Any] = {}

    def rebuild(node: dict[str, Any]) -> Any:
        if not (isinstance(node.get("$"), str) and ("id" in node or "at" in node)):  # users may have a column "$"
            return node
        if node["$"] == "same":
            return objects[node["id"]]
        if node["$"] in _RECORDS:
            return objects.setdefault(node["id"], _record(node["$"])(**node["fields"]))
        start, size = node["at"]
        if node["$"] == "bytes":
            return blobs[start : start + size]
        import numpy as np  # a cached study's report is read without it

        array = np.frombuffer(blobs[start : start + size], node["dtype"]).reshape(node["shape"])
        return objects.setdefault(node["id"], array)

    return json.loads(bytes(raw[_HEAD.size : _HEAD.size + length]), object_hook=rebuild)
