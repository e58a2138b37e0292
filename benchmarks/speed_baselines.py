"""What `speed.py` compares with. Each baseline prints its own seconds, without its imports."""

import time
from itertools import islice
from pathlib import Path

EAGER_SAMPLE, EAGER_BATCH = 128, 32


def decode(*videos):
    """Every frame, on all cores, and nothing else. Videos repeat one clip, timed once."""
    import av
    from footage import CLIP_S, FPS

    seconds = 0
    for video in videos:
        started = time.perf_counter()
        with av.open(video) as container:
            stream = container.streams.video[0]
            stream.thread_type = "AUTO"
            decoded = sum(1 for _ in islice(container.decode(stream), CLIP_S * FPS))
            seconds += (time.perf_counter() - started) * stream.frames / decoded
    print("SECONDS", seconds)


def parse(*tables):
    """Polars reading the track files. This one counts its import."""
    import polars

    for table in tables:
        polars.read_csv(table, has_header=False)


def eager_seconds_per_crop(files):
    """All of DINOv2-small in transformers, at Onward's input size, with the crops already read."""
    import numpy as np
    import torch
    from timing import best_seconds
    from transformers import AutoModel

    from onward.features.cells import GRID, resized
    from onward.features.dinov2 import PATCH, REPOSITORY
    from onward.features.layers import normalised
    from onward.io.images import read_image

    model = AutoModel.from_pretrained(REPOSITORY).eval()
    crops = [resized(read_image(file), (PATCH * GRID[0], PATCH * GRID[1])) for file in files]
    batches = torch.tensor(normalised(np.stack(crops))).permute(0, 3, 1, 2).split(EAGER_BATCH)
    with torch.inference_mode():
        return best_seconds(lambda: [model(batch) for batch in batches], 3) / len(files)


def eager_dinov2(*folders):
    """Timed on a sample, and scaled to all of the folders' crops."""
    files = [file for folder in folders for file in sorted(Path(folder).iterdir())]
    print("SECONDS", eager_seconds_per_crop(files[:EAGER_SAMPLE]) * len(files))


def warm_up():
    import numpy as np

    from onward import Matcher, PathPredictor

    picture = np.zeros((200, 200, 3), np.uint8)
    Matcher().score(picture, picture)
    PathPredictor.bundled().predict(picture, [90, 90, 20, 10])
