"""How well matchers rank: fit on a random half of the objects, and rank the other half.

python benchmarks/matching.py DATA [--method NAME]... [--splits 10] [--set NAME]...
    [--market bounding_box_train] [--baseline osnet_x0_25_msmt17.onnx] [--masks] [--variants]

DATA holds pairs/viper, pairs/prid450s and pairs/vehicles, each with folders a and b, and for
--masks a_masks and b_masks. A baseline is an ONNX embedder, ranked by cosine on the same splits.
"""

import argparse
from dataclasses import replace
from pathlib import Path

import numpy as np

from onward.evaluation.matching import evaluate_matchers, split_pairs
from onward.io.crop_lists import listed
from onward.io.pair_lists import Pairs, read_pairs
from onward.matching import Crop, Embedder, PixelOptions
from onward.matching.results import comparison_table
from onward.metrics.matching import cmc, mean_average_precision

SETS = ("viper", "prid450s", "vehicles", "prid450s-occluded", "prid450s-30")
VARIANTS = {
    "hsv": PixelOptions(space="hsv"),
    "yuv": PixelOptions(space="yuv"),
    "opponent": PixelOptions(space="opponent"),
    "transfer": PixelOptions(transfer=True),
    "learned kernel": PixelOptions(learn_kernel=True),
    "both": PixelOptions(transfer=True, learn_kernel=True),
    "8 parts": PixelOptions(parts=8),
    "2 templates": PixelOptions(templates=2),
}


def upper_half(crop: Crop) -> Crop:
    image, mask = crop.pixels(), crop.silhouette()
    return Crop(image[: len(image) // 2], None if mask is None else mask[: len(mask) // 2])


def public_pairs(data: Path, name: str, masks: bool) -> Pairs:
    folder = data / "pairs" / name.partition("-")[0]
    pairs = read_pairs(folder / "a", folder / "b")
    if masks and (folder / "a_masks").is_dir():
        a, b = (
            [
                (Crop(*files),)
                for files in zip(listed(folder / s), listed(folder / f"{s}_masks"), strict=True)
            ]
            for s in "ab"
        )
        pairs = replace(pairs, a=a, b=b)
    if name.endswith("occluded"):
        pairs = replace(pairs, b=[(upper_half(crop),) for [crop] in pairs.b])
    return pairs


def baseline(pairs: Pairs, embedder: Embedder, splits: int) -> str:
    a, b = (
        np.vstack([embedder([crop.pixels()]) for [crop] in side]) for side in (pairs.a, pairs.b)
    )
    a, b = (x / np.linalg.norm(x, axis=1, keepdims=True) for x in (a, b))
    figures = []
    for split in range(splits):
        _, queries, gallery = split_pairs(pairs, split)
        scores = a[queries] @ b[gallery].T
        same = pairs.identities[queries, :1] == pairs.identities[gallery, 1]
        figures.append([cmc(scores, same, 1)[0], mean_average_precision(scores, same)])
    return "{}: rank-1 {:.1f}, mAP {:.1f}".format(embedder.name, *100 * np.mean(figures, axis=0))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--set", action="append", choices=(*SETS, "viper-occluded", "market"))
    parser.add_argument("--method", action="append")
    parser.add_argument("--splits", type=int, default=10)
    parser.add_argument("--market", type=Path, help="Market-1501's crops; cameras 4 and 6 are used")
    parser.add_argument("--baseline", type=Path)
    parser.add_argument("--masks", action="store_true")
    parser.add_argument("--variants", action="store_true", help="also the paper's future work")
    args = parser.parse_args()
    for name in args.set or (*SETS, *(["market"] if args.market else [])):
        if name == "market":
            pairs = read_pairs(args.market, cameras=(4, 6))
        else:
            pairs = public_pairs(args.data, name, args.masks)
        protocol = {"splits": args.splits, "most_pairs": 30 if name.endswith("30") else None}
        figures = evaluate_matchers(pairs, args.method or ["onward", "no-pairs"], **protocol)
        for label, options in VARIANTS.items() if args.variants else ():
            posterior, *_ = evaluate_matchers(pairs, ["stauffer"], options=options, **protocol)
            figures.append(replace(posterior, name=f"stauffer, {label}"))
        embedder = args.baseline and Embedder.read(args.baseline)
        if embedder:
            [fused] = evaluate_matchers(pairs, ["onward"], embedder=embedder, **protocol)
            figures.append(replace(fused, name="onward, baseline fused in"))
        print(name, comparison_table(figures), sep="\n", flush=True)
        if embedder:
            print(baseline(pairs, embedder, args.splits), flush=True)


if __name__ == "__main__":
    main()
