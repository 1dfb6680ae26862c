"""Predictions with one normal distribution."""

import numpy as np

from crossdesign.contracts.arrays import Floats
from crossdesign.contracts.data import Dataset
from crossdesign.contracts.outputs import Fit, Prediction
from crossdesign.plugins import Params
from crossdesign_runner.methods.mixture.core.model import response_of


def normal_prediction(value: Floats, sd: float) -> Prediction:
    ones = np.ones((len(value), 1))
    return Prediction(value=value, means=value[:, None], sds=sd * ones, weights=ones)


def training_mean(data: Dataset, params: Params, rng: np.random.Generator) -> Fit:
    y = response_of(data)
    mean, sd = y.mean(), y.std(ddof=1)
    return Fit(predict=lambda new: normal_prediction(np.full(len(new.samples), mean), sd), fitted=np.full(len(y), mean))
