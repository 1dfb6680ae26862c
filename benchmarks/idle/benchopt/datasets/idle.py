from typing import ClassVar

import numpy as np
from benchopt import BaseDataset


class Dataset(BaseDataset):
    name = "idle"
    parameters: ClassVar = {"setting": list(range(20))}

    def get_data(self):
        return {"values": np.random.default_rng(self.setting).random((2, 5))}
