"""A clock that stands still during one-off costs, such as compiling, so that they do not count as a run's time."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

listeners: list[Callable[[], None]] = []
"""Called when the clock stops or starts again."""

_depth = 0
_paused_at = 0.0
_skipped = 0.0


def now() -> float:
    return (_paused_at if _depth else time.perf_counter()) - _skipped


def pause() -> None:
    global _depth, _paused_at
    _depth += 1
    if _depth == 1:
        _paused_at = time.perf_counter()
        for listener in listeners:
            listener()


def resume() -> None:
    global _depth, _skipped
    _depth -= 1
    if not _depth:
        _skipped += time.perf_counter() - _paused_at
        for listener in listeners:
            listener()


@contextmanager
def paused() -> Iterator[None]:
    pause()
    try:
        yield
    finally:
        resume()


def is_running() -> bool:
    return not _depth
