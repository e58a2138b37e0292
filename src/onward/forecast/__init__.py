"""Timed futures from a track's history, its scene, its class and the traffic so far."""

from onward.forecast.forecaster import Forecaster
from onward.forecast.futures import Forecast
from onward.forecast.options import FitOptions
from onward.forecast.trajnet import write_trajnet

__all__ = ["FitOptions", "Forecast", "Forecaster", "write_trajnet"]
