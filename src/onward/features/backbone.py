"""Running a frozen network: in 8-bit integers on the CPU, and in floats on a GPU."""

from collections.abc import Sequence
from functools import cache
from threading import Lock
from typing import TYPE_CHECKING, Any

import numpy as np

from onward.compute.cache import digest, remembered
from onward.compute.devices import device
from onward.core.types import Array
from onward.features.layers import Network
from onward.io.threads import free_threads

if TYPE_CHECKING:
    from onward.features.float_layers import FloatLayers

INT8 = "int8-1"  # names the graphs, and what they compute, in the cache

_sessions: dict[tuple[str, int], Any] = {}
_starting = Lock()


def arithmetic() -> str:
    """The two kinds give slightly different features, which the cache must keep apart."""
    return INT8 if device() == "cpu" else "float"


def run(name: str, network: Network, batch: Array, *shared: Array) -> list[Array]:
    """The outputs for a `batch`, and inputs that its rows share. `name` stands for `network`."""
    inputs = [batch, *shared]
    if arithmetic() != INT8:
        return [x.cpu().numpy() for x in _float_layers(device()).run(network, inputs)]
    session = _session(name, network, inputs)
    feed = {str(position): np.ascontiguousarray(x) for position, x in enumerate(inputs)}
    # One row at a time: the scale of 8-bit tokens would otherwise depend on the other rows.
    rows = [session.run(None, feed | {"0": row[np.newaxis]}) for row in feed["0"]]
    return rows[0] if len(rows) == 1 else [np.concatenate(x) for x in zip(*rows, strict=True)]


def start_session(graph: bytes, threads: int) -> Any:
    import onnxruntime

    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    # Threads that spin after a run would take the cores from whatever comes next.
    options.add_session_config_entry("session.force_spinning_stop", "1")
    return onnxruntime.InferenceSession(graph, options, ["CPUExecutionProvider"])


def _session(name: str, network: Network, inputs: Sequence[Array]) -> Any:
    def graph() -> Array:
        from onward.features.int8_layers import int8_graph

        return np.frombuffer(int8_graph(network, inputs), np.uint8)

    threads = free_threads()
    with _starting:
        if (name, threads) not in _sessions:
            file = remembered(digest(INT8, name), graph).tobytes()
            _sessions[name, threads] = start_session(file, threads)
    return _sessions[name, threads]


@cache
def _float_layers(name: str) -> "FloatLayers":
    from onward.features.float_layers import FloatLayers

    return FloatLayers(name)
