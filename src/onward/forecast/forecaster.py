"""The public face of forecasting."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict
from os import PathLike
from pathlib import Path

import numpy as np
import torch

from onward.compute.cache import digest
from onward.compute.training import load_weights, seeded, weights_of
from onward.core.errors import OnwardError
from onward.core.progress import progress
from onward.core.site import Camera, Site
from onward.core.types import Array, FilePath, Image
from onward.features.scene import SceneFeatures
from onward.forecast import fitting
from onward.forecast.fitting import Fitted, KnownCamera, fingerprint, recordings_of
from onward.forecast.futures import Forecast, Forecasts, ranked, retimed
from onward.forecast.ground import GroundReader, encode
from onward.forecast.inputs import Context, as_xy, describe
from onward.forecast.motion import FUTURE_STEPS, Motion
from onward.forecast.network import Network
from onward.forecast.options import FitOptions, point_seconds
from onward.forecast.traffic import Traffic
from onward.io.frames import open_frames
from onward.io.model_file import Stored, nest, read_model, unnest, write_model
from onward.io.site_file import read_site

KIND = "forecast"
BATCH_POINTS = 120_000


class Forecaster:
    """Timed futures, with probabilities, for the tracks of a site.

    Example:
        forecaster = Forecaster.fit("site.toml")
        for forecast in forecaster.predict("today.toml"):
            print(forecast.track, forecast.points[0, -1])
    """

    def __init__(self, fitted: Fitted) -> None:
        self._fitted = fitted
        # In single precision the size of a batch could swap two equally likely futures.
        fitted.network.double()
        self._pictures: dict[str, tuple[object, tuple[int, int], SceneFeatures | None]] = {}

    @classmethod
    def fit(cls, site: Site | FilePath, options: FitOptions | None = None) -> "Forecaster":
        """Learn from a site's tracks and each camera's first frame."""
        return cls(fitting.fit(read_site(site), options or FitOptions()))

    @property
    def horizon(self) -> float:
        """How many seconds ahead it can forecast."""
        return self._fitted.options.horizon

    def was_fitted_on(self, recording: Camera) -> bool:
        return fingerprint(recording) in self._fitted.recordings

    def predict(
        self,
        site: Site | FilePath,
        steps: int = FUTURE_STEPS,
        step_seconds: float | None = None,
        samples: int = 20,
        rows: Mapping[Camera, Array] | None = None,
    ) -> Forecasts:
        """A forecast from each track's last frame, which depends on nothing after that frame.

        Args:
            step_seconds: The time between points. By default the steps span the fitted horizon.
            samples: How many futures each forecast has.
            rows: For some of the site's recordings, the rows of their `tracks` to forecast from
                instead. Later rows are ignored here too.
        """
        site = read_site(site)
        return Forecasts(self.stream(site, steps, step_seconds, samples, rows), site)

    def stream(
        self,
        site: Site | FilePath,
        steps: int = FUTURE_STEPS,
        step_seconds: float | None = None,
        samples: int = 20,
        rows: Mapping[Camera, Array] | None = None,
    ) -> Iterator[Forecast]:
        """As `predict`, a batch at a time, for more forecasts than memory holds."""
        seconds = point_seconds(self.horizon, steps, step_seconds, samples)
        grouped = recordings_of(read_site(site))
        if rows is None:
            rows = {
                each: each.tracks.bounds[1:] - 1 for group in grouped.values() for each in group
            }
        return (
            forecast
            for recordings in progress(grouped.values(), "Forecasting")
            for forecast in self._predict_camera(recordings, rows, seconds, samples)
        )

    def save(self, path: FilePath) -> None:
        fitted = self._fitted
        settings = {
            "options": asdict(fitted.options) | {"without": sorted(fitted.options.without)},
            "network": {"width": fitted.network.width, "depth": fitted.network.depth},
            "labels": fitted.labels,
            "unit": fitted.unit,
            "cameras": {
                n: {"unit": c.unit, "size_wh": c.size_wh} for n, c in fitted.cameras.items()
            },
            "recordings": fitted.recordings,
        }
        weights = {name: w.astype(np.float32) for name, w in weights_of(fitted.network).items()}
        arrays = nest("network", weights)
        arrays |= nest("traffic", {name: known.traffic for name, known in fitted.cameras.items()})
        arrays |= nest("ground", asdict(fitted.reader) if fitted.reader else {})
        write_model(path, KIND, Stored(settings, arrays))

    @classmethod
    def load(cls, path: FilePath) -> "Forecaster":
        stored = read_model(path, KIND)
        settings, ground = stored.settings, unnest("ground", stored.arrays)
        traffic = unnest("traffic", stored.arrays)
        try:
            with seeded(0):
                network = Network(**settings["network"], labels=len(settings["labels"]))
            load_weights(network, unnest("network", stored.arrays))
            cameras = {
                name: KnownCamera(known["unit"], tuple(known["size_wh"]), traffic[name])
                for name, known in settings["cameras"].items()
            }
            options, reader = (
                FitOptions(**settings["options"]),
                GroundReader(**ground) if ground else None,
            )
            labels, unit, recordings = settings["labels"], settings["unit"], settings["recordings"]
        except (KeyError, TypeError, RuntimeError) as error:
            raise OnwardError(f"{path}: this forecast model is damaged") from error
        return cls(Fitted(options, network, reader, labels, unit, cameras, recordings))

    def _predict_camera(
        self,
        recordings: Sequence[Camera],
        rows: Mapping[Camera, Array],
        seconds: Array,
        samples: int,
    ) -> Iterator[Forecast]:
        if not any(len(rows.get(recording, ())) for recording in recordings):
            return
        step_seconds = self.horizon / FUTURE_STEPS
        motion = Motion.of(recordings, step_seconds)
        unit, context = self._context(recordings, motion)
        size, first_row = max(1, BATCH_POINTS // (max(samples, 20) * max(len(seconds), 12))), 0
        for recording in recordings:
            tracks = recording.tracks
            wanted = np.arange(len(tracks))[rows[recording]] if recording in rows else np.arange(0)
            for start in range(0, len(wanted), size):
                batch = wanted[start : start + size]
                futures, chances = self._propose(motion, first_row + batch, unit, context)
                futures, chances = ranked(futures, chances, samples)
                origins = motion.position[first_row + batch]
                points = as_xy(origins[:, None, None] + retimed(futures, seconds / step_seconds))
                ids, frames = tracks.id[batch].tolist(), tracks.frame[batch].tolist()
                for track, frame, origin, paths, odds in zip(
                    ids, frames, as_xy(origins), points, chances, strict=True
                ):
                    yield Forecast(
                        recording.name,
                        recording.recording,
                        track,
                        frame,
                        origin,
                        seconds,
                        paths,
                        odds,
                    )
            first_row += len(tracks)

    @torch.no_grad()
    def _propose(
        self, motion: Motion, rows: Array, unit: float, context: Context
    ) -> tuple[Array, Array]:
        """The network's (N, MODES, FUTURE_STEPS) complex offsets, and their probabilities."""
        since, network = motion.since[rows], self._fitted.network
        inputs, pace = describe(motion, rows, since, np.full(len(rows), unit), context)
        knots, logits = network(torch.from_numpy(inputs).double())
        xy = (knots @ network.integral).numpy()
        pace[since == motion.time[rows]] = 0  # A single point shows no movement.
        return (xy[:, :, 0] + 1j * xy[:, :, 1]) * pace[:, None, None], logits.softmax(1).numpy()

    def _context(self, recordings: Sequence[Camera], motion: Motion) -> tuple[float, Context]:
        fitted = self._fitted
        name, without = recordings[0].name, fitted.options.without
        size_wh, ground = self._picture(recordings[0])
        unit = self._unit(name, size_wh)
        traffic = Traffic.of(motion, motion.sampled)
        earlier = traffic.moving(unit)
        if known := fitted.cameras.get(name):
            zoom = np.divide(size_wh, known.size_wh)
            earlier = Traffic.unpacked(known.traffic * np.r_[1, zoom, zoom]).merged(earlier)
        return unit, Context(
            None if "neighbours" in without else traffic,
            None if "traffic" in without else earlier,
            ground,
            fitted.labels,
        )

    def _unit(self, name: str, size_wh: tuple[int, int]) -> float:
        known = self._fitted.cameras.get(name)
        return known.unit * size_wh[0] / known.size_wh[0] if known else self._fitted.unit

    def _picture(self, recording: Camera) -> tuple[tuple[int, int], SceneFeatures | None]:
        """A camera's picture size and ground map, which are kept while its footage is the same."""
        name, key = recording.name, _identity(recording.video)
        if name not in self._pictures or self._pictures[name][0] != key:
            frames, reader = open_frames(recording.video), self._fitted.reader
            unit = self._unit(name, frames.size_wh)
            ground = reader.read(encode(frames, unit)) if reader else None
            self._pictures[name] = key, frames.size_wh, ground
        return self._pictures[name][1:]


def _identity(video: FilePath | Array | Sequence[Image]) -> object:
    """What changes whenever the footage's first frame does."""
    if not isinstance(video, str | PathLike):
        return digest(next(open_frames(video).read([0]))[1])
    path = Path(video)
    return video, path.resolve(), path.stat().st_mtime_ns if path.exists() else None
