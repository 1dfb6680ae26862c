"""Lists and ranges in sentences."""

from collections.abc import Iterable


def enumerated(items: Iterable[object], most: int | None = None) -> str:
    """``a, b and c``, or ``a, b and 7 more``."""
    names = [str(item) for item in items]
    if most and len(names) > most:
        names = [*names[:most], f"{len(names) - most:,} more"]
    return " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))


def span(numbers: Iterable[int]) -> str:
    low, high = min(counts := list(numbers)), max(counts)
    return f"{low:,}" if low == high else f"{low:,} to {high:,}"
