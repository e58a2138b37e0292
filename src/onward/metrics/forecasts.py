"""Errors of timed forecasts, and how well their probabilities match outcomes."""

from dataclasses import dataclass

import numpy as np

from onward.core.types import Array

PROBABILITY_BINS = (0.0, 0.02, 0.04, 0.06, 0.08, 0.1, 0.15, 0.2, 0.3, 0.5, 0.75, 1.0)


@dataclass(frozen=True)
class ReliabilityBin:
    """Futures of about one probability: their mean, and how often they came out nearest."""

    probability: float
    frequency: float
    futures: int


@dataclass(frozen=True)
class ForecastScores:
    """Means over forecasts. ADE is the mean distance over the steps, FDE the last step's.

    Attributes:
        min_ade: The best future's. `min_fde` chooses its own best future.
        top1_ade: The likeliest future's.
        weighted_ade: Every future's, weighted by its probability.
        log_loss: Nats of surprise at the nearest future; log K for equal probabilities.
        calibration_error: The share of probability that is in the wrong bins, from 0 to 1.
    """

    min_ade: float
    min_fde: float
    top1_ade: float
    top1_fde: float
    weighted_ade: float
    log_loss: float
    calibration_error: float
    reliability: tuple[ReliabilityBin, ...]


def score_forecasts(futures: Array, probabilities: Array, truth: Array) -> ForecastScores:
    """Score (N, K, steps, 2) futures with (N, K) probabilities against (N, steps, 2) truth."""
    errors = np.linalg.norm(futures - truth[:, None], axis=-1)
    ade, fde = errors.mean(-1), errors[..., -1]
    forecasts = np.arange(len(truth))
    likeliest, nearest = probabilities.argmax(1), ade.argmin(1)
    bins = reliability(probabilities, nearest)
    misplaced = sum(each.futures * abs(each.probability - each.frequency) for each in bins)
    return ForecastScores(
        min_ade=float(ade.min(1).mean()),
        min_fde=float(fde.min(1).mean()),
        top1_ade=float(ade[forecasts, likeliest].mean()),
        top1_fde=float(fde[forecasts, likeliest].mean()),
        weighted_ade=float((ade * probabilities).sum(1).mean()),
        log_loss=float(np.log(1 / probabilities[forecasts, nearest].clip(1e-12)).mean()),
        calibration_error=misplaced / (2 * len(truth)),
        reliability=bins,
    )


def reliability(probabilities: Array, outcomes: Array) -> tuple[ReliabilityBin, ...]:
    """Bin (N, K) probabilities, given the (N,) indices that came true."""
    happened = np.arange(probabilities.shape[1]) == outcomes[:, None]
    bins = np.digitize(probabilities, PROBABILITY_BINS[1:-1])
    return tuple(
        ReliabilityBin(
            float(probabilities[mask].mean()), float(happened[mask].mean()), int(mask.sum())
        )
        for mask in (bins == index for index in np.unique(bins))
    )


def constant_velocity(before: Array, now: Array, elapsed: float, seconds: Array) -> Array:
    """(N, steps, 2) positions at `seconds`, going on as between (N, 2) points `elapsed` apart."""
    return now[:, None] + (now - before)[:, None] * (seconds / elapsed)[:, None]
