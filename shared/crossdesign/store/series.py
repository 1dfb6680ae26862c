"""Artifacts that each hold a range of repetitions.

A *series* is all the repetitions of one thing: a method's runs on a setting, or a criterion's scores of those runs.
Its pieces are named ``<series>.<start>-<stop>``, so one listing says what is done, however the work was cut up.
A piece with a failed run also carries a tag of the limits that it ran under, and counts only under those limits.
"""

import uuid
from collections import defaultdict
from collections.abc import Collection, Iterable
from typing import NamedTuple

from crossdesign.store.store import Store


class Piece(NamedTuple):
    """Repetitions ``start`` to ``stop`` (from 0, exclusive) can be read from the artifact ``key``."""

    key: str
    start: int
    stop: int

    @property
    def first(self) -> int:
        """The first repetition in the artifact."""
        return int(self.key.rpartition("/")[2].split(".")[1].partition("-")[0])

    @property
    def has_failures(self) -> bool:
        return self.key.rpartition("/")[2].count(".") > 1


def piece_key(folder: str, series: str, start: int, stop: int, failed_under: str | None) -> str:
    # A failure need not repeat, so no two pieces with failures have one name.
    return f"{folder}/{series}.{start}-{stop}" + (f".{failed_under}.{uuid.uuid4().hex[:8]}" if failed_under else "")


def survey(store: Store, folder: str, limits_tag: str, ignored: Collection[str] = ()) -> dict[str, list[Piece]]:
    """The pieces of every series in a folder. Those without failures come first."""
    found = defaultdict(list)
    for name in sorted(store.names(folder), key=lambda name: name.count(".")):
        series, _, rest = name.partition(".")
        span, *failure = rest.split(".")
        start, _, stop = span.partition("-")
        key = f"{folder}/{name}"
        if start.isdigit() and stop.isdigit() and key not in ignored and failure[:1] in ([], [limits_tag]):
            found[series].append(Piece(key, int(start), int(stop)))
    return found


def cover(pieces: Iterable[Piece], start: int, stop: int) -> tuple[list[Piece], list[range]]:
    """Slices of ``pieces`` that hold each repetition at most once, in order, and the gaps between them."""
    taken: list[Piece] = []
    gaps = [range(start, stop)]
    for piece in sorted(pieces, key=lambda piece: (piece.has_failures, piece.start)):
        left = []
        for gap in gaps:
            low, high = max(gap.start, piece.start), min(gap.stop, piece.stop)
            if low < high:
                taken.append(Piece(piece.key, low, high))
                left += [rest for rest in (range(gap.start, low), range(high, gap.stop)) if rest]
            else:
                left.append(gap)
        gaps = left
    return sorted(taken, key=lambda piece: piece.start), gaps
