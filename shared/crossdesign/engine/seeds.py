"""Random numbers from names, not positions: no score depends on what else is in the study, or on who runs it."""

import hashlib

import numpy as np


def generator(seed: int, stream: str, repetition: int, *purpose: str | int) -> np.random.Generator:
    """The generator for one use (a source, a method's restart, a criterion) in one repetition of one setting."""
    name = repr((seed, stream, repetition, *purpose)).encode()
    return np.random.default_rng(np.random.SeedSequence(np.frombuffer(hashlib.sha256(name).digest()[:16], "<u4")))
