"""Timed futures from a track's history, its scene, its class and the traffic so far."""

from onward.forecast.files import write_forecasts, write_trajnet
from onward.forecast.forecaster import Forecaster
from onward.forecast.futures import Forecast
from onward.forecast.options import FitOptions

__all__ = ["FitOptions", "Forecast", "Forecaster", "write_forecasts", "write_trajnet"]
