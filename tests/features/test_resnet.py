import numpy as np
import torch
from torch.nn import functional

from onward.features.resnet import REPOSITORY, normalised, resnet_stages
from onward.features.weights import backbone_weights


def test_folded_weights_match_convolution_then_batch_norm():
    weights = backbone_weights(REPOSITORY)

    def layer(x, conv, norm, stride):
        kernel = weights[f"{conv}.weight"]
        moments = [
            weights[f"{norm}.{n}"] for n in ("running_mean", "running_var", "weight", "bias")
        ]
        return functional.batch_norm(
            functional.conv2d(x, kernel, None, stride, kernel.shape[-1] // 2), *moments
        )

    images = np.random.default_rng(0).integers(0, 256, (2, 40, 56, 3), np.uint8)
    x = functional.max_pool2d(layer(normalised(images), "conv1", "bn1", 2).relu(), 3, 2, 1)
    for block, stride in (("layer1.0", 1), ("layer1.1", 1), ("layer2.0", 2), ("layer2.1", 1)):
        inner = layer(x, f"{block}.conv1", f"{block}.bn1", stride).relu()
        if stride > 1:
            x = layer(x, f"{block}.downsample.0", f"{block}.downsample.1", stride)
        x = (x + layer(inner, f"{block}.conv2", f"{block}.bn2", 1)).relu()
    torch.testing.assert_close(resnet_stages(images, 2)[1], x, atol=1e-3, rtol=1e-3)
