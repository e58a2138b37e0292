import pytest

from onward import OnwardError, on_device
from onward.compute.devices import device
from onward.io.threads import map_ahead, with_threads


def test_a_gpu_is_used_unless_the_cpu_is_asked_for_and_threads_follow(pretend_gpu):
    def devices():
        return with_threads(2, lambda: list(map_ahead(lambda _: device(), range(3))))

    with on_device("cpu"):
        assert devices() == ["cpu"] * 3
    assert devices() == ["meta"] * 3


def test_an_absent_device_is_refused_with_those_that_there_are(cli):
    with pytest.raises(OnwardError, match=r"no device 'tpu' here; use auto or .*cpu"):
        on_device("tpu").__enter__()
    refused = cli("match", "score", "a", "b", "-o", "scores.csv", "--device", "tpu")
    assert (refused.code, "no device 'tpu'" in refused.err) == (1, True)
