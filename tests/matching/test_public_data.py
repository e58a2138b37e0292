from dataclasses import replace

from onward.evaluation.matching import evaluate_matchers
from onward.io.pair_lists import Pairs, read_pairs
from onward.matching import Crop, PixelOptions


def test_the_default_beats_the_paper_on_real_pedestrians(public_data):
    known = read_pairs(public_data / "pairs/prid450s/a", public_data / "pairs/prid450s/b")
    some = Pairs(known.a[:160], known.b[:160], known.identities[:160])
    figures = evaluate_matchers(some, ["onward", "no-pairs", "stauffer"], splits=1)
    rank1 = {found.name: found.record()["rank1"] for found in figures}
    assert rank1["onward"] >= 60
    assert rank1["onward"] > rank1["no-pairs"] > rank1["stauffer"]


def test_with_one_view_half_hidden_the_posterior_beats_the_likelihoods_and_baselines(public_data):
    known = read_pairs(public_data / "pairs/viper/a", public_data / "pairs/viper/b")
    hidden = replace(known, b=[(Crop(crop.pixels()[:64]),) for [crop] in known.b])
    methods = ["stauffer", "template", "histogram", "ssd"]
    figures = evaluate_matchers(hidden, methods, splits=1, options=PixelOptions(pixels=128))
    posterior, *others = (found.roc_area.item() for found in figures)
    assert len(others) == 5
    assert posterior > max(others)
