"""Scoring a forecaster on tracks that it wasn't fitted on, beside constant velocity."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from onward.core.errors import OnwardError
from onward.core.geometry import interpolate
from onward.core.site import Camera, Site
from onward.core.types import Array, FilePath
from onward.forecast import FitOptions, Forecaster
from onward.forecast.fitting import recordings_of
from onward.forecast.motion import FUTURE_STEPS, PAST_STEPS
from onward.forecast.options import point_seconds
from onward.io.site_file import read_site
from onward.metrics.forecasts import ForecastScores, constant_velocity, score_forecasts

FITTED_SHARE = 0.7
LONGEST_GAP_STEPS = 3
MOST_POINTS = 12_000_000  # beyond this, an even sample of the windows is scored
SLACK_SECONDS = 1e-4


@dataclass(frozen=True)
class ForecastEvaluation:
    """
    Attributes:
        windows: How many moments were forecast from.
        horizon: The seconds ahead that were scored.
        constant_velocity: One future, which repeats the last twelfth of the model's horizon.
    """

    windows: int
    horizon: float
    samples: int
    onward: ForecastScores
    constant_velocity: ForecastScores


def evaluate_forecasts(
    site: Site | FilePath,
    forecaster: Forecaster | FitOptions | None = None,
    steps: int = FUTURE_STEPS,
    step_seconds: float | None = None,
    samples: int = 20,
) -> ForecastEvaluation:
    """Forecast from moments along each track, and compare with where it went.

    A fitted `forecaster` is scored on the whole site, which it must not have been fitted on.
    Otherwise one is fitted, with these options, on the first 70% of each camera's rows, and
    scored on what came after.
    """
    site = read_site(site)
    if isinstance(forecaster, Forecaster):
        _refuse_fitted_recordings(site, forecaster)
        horizon, cuts = forecaster.horizon, dict.fromkeys(site.names, -np.inf)
    else:
        forecaster = forecaster or FitOptions()
        horizon, cuts = forecaster.horizon, _cuts(site)
    seconds = point_seconds(horizon, steps, step_seconds, samples)
    model_step = horizon / FUTURE_STEPS
    found = [
        (recording, row, points)
        for recordings in recordings_of(site).values()  # the order that forecasts come in
        for recording in recordings
        for row, points in _windows(recording, seconds, model_step, cuts[recording.name])
    ]
    if not found:
        raise OnwardError(
            f"{site.files[0] if site.files else 'the site'}: no track has "
            f"{PAST_STEPS * model_step:g} s of history and then {seconds[-1]:g} s to score; "
            "choose a shorter horizon, or add recordings"
        )
    if isinstance(forecaster, FitOptions):
        forecaster = Forecaster.fit(_until(site, cuts), forecaster)
    found = found[:: 1 + len(found) * samples * steps // MOST_POINTS]
    rows: dict[Camera, list[int]] = {}
    for recording, row, _ in found:
        rows.setdefault(recording, []).append(row)
    forecasts = forecaster.predict(
        site, steps, step_seconds, samples, {key: np.array(value) for key, value in rows.items()}
    )
    known = np.stack([points for _, _, points in found])
    before, now, truth = known[:, 0], known[:, 1], known[:, 2:]
    futures = np.stack([forecast.points for forecast in forecasts])
    probabilities = np.stack([forecast.probabilities for forecast in forecasts])
    straight = constant_velocity(before, now, model_step, seconds)[:, None]
    return ForecastEvaluation(
        len(found),
        float(seconds[-1]),
        samples,
        score_forecasts(futures, probabilities, truth),
        score_forecasts(straight, np.ones((len(found), 1)), truth),
    )


def _refuse_fitted_recordings(site: Site, forecaster: Forecaster) -> None:
    for recording in site:
        if forecaster.was_fitted_on(recording):
            raise OnwardError(
                f"camera {recording.name!r}, recording {recording.recording!r}: the model was "
                "fitted on these tracks, so its scores would flatter it; use other recordings, "
                "or leave out --model to fit on the earlier part and score on the later"
            )


def _cuts(site: Site) -> dict[str, float]:
    """For each camera, the time that divides the fitted rows from the scored."""
    cuts = {}
    for name in site.names:
        times = np.concatenate([c.seconds(c.tracks.frame) for c in site if c.name == name])
        cuts[name] = float(np.quantile(times, FITTED_SHARE)) if len(times) else 0.0
    return cuts


def _until(site: Site, cuts: dict[str, float]) -> Site:
    earlier = [replace(c, tracks=c.tracks[c.seconds(c.tracks.frame) <= cuts[c.name]]) for c in site]
    return replace(site, cameras=earlier)


def _windows(
    recording: Camera, seconds: Array, model_step: float, after: float
) -> Iterator[tuple[int, Array]]:
    """Rows with a full history and a known future, half a horizon apart, each with its
    (2 + steps, 2) positions: a step before, at the row, and at `seconds` after.
    """
    offsets = np.r_[-model_step, 0, seconds]
    for first_row, track in zip(recording.tracks.bounds, recording.tracks, strict=False):
        if len(track) < 3:
            continue
        times, centre = recording.seconds(track.frame), track.centre
        gaps = np.diff(times)
        # Positions across a long gap would be guesses, not truth.
        cuts = np.flatnonzero(gaps > max(LONGEST_GAP_STEPS * model_step, 2.5 * np.median(gaps))) + 1
        for start, end in zip([0, *cuts], [*cuts, len(times)], strict=True):
            due = max(times[start] + PAST_STEPS * model_step, after)
            while (row := max(start, int(np.searchsorted(times, due - SLACK_SECONDS)))) < end:
                if times[row] + seconds[-1] > times[end - 1] + SLACK_SECONDS:
                    break
                yield first_row + row, interpolate(times[row] + offsets, times, centre)
                due = times[row] + max(FUTURE_STEPS / 2 * model_step, 2 * SLACK_SECONDS)
