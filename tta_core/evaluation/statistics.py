"""Intervals, calibration and paired tests."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from scipy.special import bdtr

Z = 1.959964  # for 95% intervals
CALIBRATION_BINS = 15
Floats = NDArray[np.float64]


def wilson_interval(share: float, count: int) -> tuple[float, float]:
    middle = (share + Z**2 / (2 * count)) / (1 + Z**2 / count)
    reach = Z * np.sqrt(share * (1 - share) / count + Z**2 / (4 * count**2)) / (1 + Z**2 / count)
    return middle - reach, middle + reach


def paired_interval(differences: Floats) -> tuple[float, float]:
    """Agresti and Min's: half an image is added to each outcome, so that few disagreements do not mean certainty."""
    count = len(differences) + 2
    mean = differences.sum() / count
    reach = Z * np.sqrt(((differences**2).sum() + 1) / count - mean**2) / np.sqrt(count)
    return max(-1, mean - reach), min(1, mean + reach)


def calibration_bins(confidence: Floats) -> NDArray[np.int64]:
    return np.ceil(confidence * CALIBRATION_BINS).astype(int).clip(1, CALIBRATION_BINS)


def calibration_error(confidence: Floats, right: Floats) -> float:
    return float(np.abs(np.bincount(calibration_bins(confidence), confidence - right)).sum() / len(right))


def mcnemar(fixed: int, broke: int) -> float:
    """Exact and two-sided: the chance of so uneven a split, if either method were as likely to be the right one."""
    return min(1.0, 2 * float(bdtr(min(fixed, broke), fixed + broke, 0.5)))


def holm(p_values: Sequence[float]) -> list[float]:
    """Corrected for their number, however they depend on each other."""
    order = np.argsort(p_values, kind="stable")
    corrected = np.empty(len(order))
    corrected[order] = np.maximum.accumulate(np.array(p_values)[order] * np.arange(len(order), 0, -1))
    return corrected.clip(max=1).tolist()
