"""The user's own data."""

import numpy as np

from crossdesign.contracts.data import Dataset
from crossdesign.formats.folder import read_folder
from crossdesign_simulator.sources.general import FolderParams


def folder(params: FolderParams, rng: np.random.Generator) -> Dataset:
    return read_folder(**params.model_dump())
