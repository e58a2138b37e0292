from functools import partial

import cv2
import numpy as np
import pytest
import torch
import transformers
from torch.nn import functional

from onward.features import backbone, dinov2, resnet
from onward.features.cells import cell_features
from onward.features.float_layers import FloatLayers
from onward.features.layers import normalised
from onward.features.weights import backbone_weights
from onward.io.threads import with_threads

NETWORKS = {
    "resnet": partial(resnet.resnet_stages, stages=3),
    "dinov2": partial(dinov2.dinov2_tokens, blocks=[4, 12]),
}


@pytest.fixture(scope="module")
def images():
    blotches = np.random.default_rng(0).integers(0, 256, (3, 9, 6, 3), np.uint8)
    return np.stack([cv2.resize(x, (70, 112), interpolation=cv2.INTER_NEAREST) for x in blotches])


@pytest.fixture
def in_floats(monkeypatch):
    """Run a call as a GPU would, but on whichever device there is."""

    def run(call, *arguments):
        with monkeypatch.context() as patch:
            patch.setattr(backbone, "arithmetic", lambda: "float")
            return call(*arguments)

    return run


def tensors(repository):
    return {name: torch.tensor(array) for name, array in backbone_weights(repository).items()}


def as_input(images):
    return torch.tensor(normalised(images)).permute(0, 3, 1, 2)


def test_resnet_agrees_with_convolution_then_batch_norm(images, in_floats):
    weights = tensors(resnet.REPOSITORY)

    def layer(x, conv, norm, stride):
        kernel = weights[f"{conv}.weight"]
        moments = [
            weights[f"{norm}.{n}"] for n in ("running_mean", "running_var", "weight", "bias")
        ]
        return functional.batch_norm(
            functional.conv2d(x, kernel, None, stride, kernel.shape[-1] // 2), *moments
        )

    x = functional.max_pool2d(layer(as_input(images), "conv1", "bn1", 2).relu(), 3, 2, 1)
    for block, stride in (("layer1.0", 1), ("layer1.1", 1), ("layer2.0", 2), ("layer2.1", 1)):
        inner = layer(x, f"{block}.conv1", f"{block}.bn1", stride).relu()
        if stride > 1:
            x = layer(x, f"{block}.downsample.0", f"{block}.downsample.1", stride)
        x = (x + layer(inner, f"{block}.conv2", f"{block}.bn2", 1)).relu()
    found = in_floats(resnet.resnet_stages, images, 2)[1]
    np.testing.assert_allclose(found, x.permute(0, 2, 3, 1), atol=2e-3, rtol=2e-3)


@torch.no_grad()
def test_dinov2_agrees_with_transformers(images, in_floats):
    config = transformers.Dinov2Config(hidden_size=384, num_attention_heads=6, image_size=518)
    reference = transformers.Dinov2Model.from_pretrained(
        None, config=config, state_dict=tensors(dinov2.REPOSITORY)
    )
    tokens = reference(as_input(images), output_hidden_states=True).hidden_states[6][:, 1:]
    [found] = in_floats(dinov2.dinov2_tokens, images, [6])
    expected = functional.layer_norm(tokens, (384,), eps=1e-6)
    np.testing.assert_allclose(found.reshape(tokens.shape), expected, atol=2e-3, rtol=2e-3)


@pytest.mark.parametrize("name", NETWORKS)
def test_eight_bits_stay_close_to_floats(name, images, in_floats):
    for rough, exact in zip(NETWORKS[name](images), in_floats(NETWORKS[name], images), strict=True):
        rough, exact = (x - exact.mean((0, 1, 2)) for x in (rough, exact))
        assert np.corrcoef(rough.ravel(), exact.ravel())[0, 1] > 0.9


def test_a_crops_features_depend_on_neither_its_batch_nor_the_threads(images, monkeypatch):
    monkeypatch.setenv("ONWARD_CACHE_GB", "0")
    together = with_threads(3, lambda: cell_features(list(images)))
    for threads in (1, 2):
        alone = with_threads(threads, lambda: cell_features([images[1]]))
        np.testing.assert_array_equal(alone[0], together[1])


def test_nothing_is_left_on_the_cpu_when_a_gpu_runs_them(images):
    layers = FloatLayers("meta")
    [stage] = layers.run(partial(resnet.resnet, 1), [images])
    inputs = [np.zeros((2, 5, width), np.float32) for width in (588, 384)]
    [tokens] = layers.run(partial(dinov2.dinov2, [2]), inputs)
    assert (stage.shape, tokens.shape) == ((3, 28, 18, 64), (2, 5, 384))
    assert stage.is_meta
    assert tokens.is_meta
