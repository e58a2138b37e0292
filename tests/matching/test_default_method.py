from dataclasses import replace

import numpy as np
import pytest

from onward.core.errors import OnwardError
from onward.matching import Crop, Embedder, Matcher, Reduction, describe, flat_vectors
from onward.matching.explanation import explain, explain_pair
from onward.metrics.matching import roc_area

TRAIN, TEST = slice(40), slice(40, 70)


@pytest.fixture(scope="module")
def matcher(people):
    return Matcher.fit(people.cells_a[TRAIN], people.cells_b[TRAIN])


def held_out_scores(matcher, people):
    return matcher.score(people.cells_a[TEST], people.cells_b[TEST])


def with_own(cells, vectors):
    return replace(
        cells, own=(vectors / np.linalg.norm(vectors, axis=1, keepdims=True)).astype(np.float32)
    )


def test_it_improves_as_pairs_are_added(people, matcher, rank1):
    few = Matcher.fit(people.cells_a[:8], people.cells_b[:8], quick=True)
    areas = [
        roc_area(held_out_scores(m, people), np.eye(30, dtype=bool))
        for m in (Matcher(), few, matcher)
    ]
    assert areas == sorted(areas)
    assert rank1(held_out_scores(matcher, people)) > 0.8


def test_without_pairs_it_matches_like_views(pairs, rank1):
    assert rank1(Matcher().score(*pairs(12, seed=5, masks=False))) > 0.8


def test_the_template_finds_where_the_shirt_went(matcher):
    [template] = explain(matcher).templates.values()
    middle = template.reshape(12, 5, 12, 5)[:, 2, :, 2]
    shirt, trousers = middle[4], middle[9]
    assert shirt.argmax() < 8  # In camera b the hat is below it, in the last third.
    assert shirt.max() > 2 * trousers.max()


def test_a_pairs_parts_agree_more_than_strangers(people, matcher):
    match, stranger = (explain_pair(matcher, people.a[50], people.b[n]) for n in (50, 51))
    assert match.agreement.mean() > stranger.agreement.mean()
    assert match.probability > 10 * stranger.probability


@pytest.mark.parametrize("fitted", [False, True])
def test_a_score_does_not_depend_on_the_other_crops(people, matcher, fitted):
    matcher = matcher if fitted else Matcher()
    alone = matcher.score(people.a[45], people.b[52]).item()
    assert alone == pytest.approx(held_out_scores(matcher, people)[5, 12], abs=1e-4)


def test_chosen_pairs_score_as_in_the_whole_block(people, matcher):
    rows, columns = np.random.default_rng(0).integers(30, size=(2, 100))
    chosen = matcher.score_pairs(people.cells_a[TEST], people.cells_b[TEST], rows, columns)
    np.testing.assert_allclose(chosen, held_out_scores(matcher, people)[rows, columns], atol=1e-4)


def test_the_same_seed_gives_the_same_model(people, matcher):
    again = Matcher.fit(people.cells_a[TRAIN], people.cells_b[TRAIN])
    np.testing.assert_array_equal(held_out_scores(again, people), held_out_scores(matcher, people))


def test_no_match_is_an_answer(people, matcher):
    scores = held_out_scores(matcher, people)
    assert (np.diag(scores) > matcher.threshold).mean() > 1 / 3
    assert (scores[:15, 15:] > matcher.threshold).mean() < 0.02


def test_a_track_is_the_mean_of_its_crops(people):
    track = describe([people.a[:3], people.a[3]])
    expected = people.cells_a.values[:3].mean(axis=0)
    assert np.abs(track.values[0] - expected).max() <= 0.5
    np.testing.assert_array_equal(track.values[1], people.cells_a.values[3])


def test_a_mask_quietens_what_lies_outside_it(people):
    image, top = people.a[0].image, np.arange(32)[:, None].repeat(16, axis=1) < 16
    weights = describe([Crop(image, top)]).weights.reshape(12, 5)
    np.testing.assert_allclose(weights[[0, -1]], [[1] * 5, [0.1] * 5], atol=1e-3)


@pytest.mark.parametrize("count", [1, 2, 4, 5])
def test_very_few_pairs_are_enough_to_fit(people, count):
    matcher = Matcher.fit(people.cells_a[:count], people.cells_b[:count])
    assert (matcher.held_out is not None) == (count >= 4)
    probabilities = matcher.probability(held_out_scores(matcher, people))
    assert 0 <= probabilities.min() < probabilities.mean() < 0.2


def test_blank_crops_give_finite_scores():
    blank = [np.zeros((1, 1, 3), np.uint8)] * 6
    matcher = Matcher.fit(blank, blank)
    assert matcher.probability(matcher.score(blank[0], blank[0])).item() == pytest.approx(
        0.01, abs=0.005
    )


def test_updating_is_about_as_good_as_fitting_on_everything(people, matcher, rank1):
    first = Matcher.fit(people.cells_a[:5], people.cells_b[:5])
    updated = first.update(people.cells_a[5:40], people.cells_b[5:40])
    assert rank1(held_out_scores(updated, people)) >= rank1(held_out_scores(matcher, people)) - 0.1
    assert (
        len(first.update(people.cells_a[5:9], people.cells_b[5:9], forget=1).comparer.matches) == 4
    )


@pytest.mark.parametrize("informative", [True, False])
def test_embeddings_are_weighed_by_their_worth(people, informative):
    first, second = np.random.default_rng(0).normal(size=(2, 40, 32))
    a = with_own(people.cells_a[TRAIN], first)
    b = with_own(people.cells_b[TRAIN], first + 0.3 * second if informative else second)
    fused = Matcher.fit(a, b)
    *built_in, own = fused.calibration.weights
    assert own > max(built_in) if informative else own < min(built_in)
    with pytest.raises(
        OnwardError, match="takes 32 embedding values a crop, but these crops have 0"
    ):
        held_out_scores(fused, people)


@pytest.mark.parametrize("batch", ["any", 1, 4])
def test_an_onnx_embedder_is_run_and_kept_in_the_model(people, tmp_path, batch):
    onnx = pytest.importorskip("onnx")
    make, real = onnx.helper, onnx.TensorProto.FLOAT
    graph = make.make_graph(
        [make.make_node("GlobalAveragePool", ["x"], ["y"])],
        "mean colour",
        [make.make_tensor_value_info("x", real, [batch, 3, 8, 4])],
        [make.make_tensor_value_info("y", real, [batch, 3, 1, 1])],
    )
    onnx.save(
        make.make_model(graph, opset_imports=[make.make_opsetid("", 17)], ir_version=8),
        tmp_path / "e.onnx",
    )
    embedder = Embedder.read(tmp_path / "e.onnx")
    white = embedder([np.full((5, 5, 3), 255, np.uint8)] * 5)
    np.testing.assert_allclose(white, [[2.249, 2.429, 2.640]] * 5, atol=1e-3)
    fused = Matcher.fit(people.a[:3], people.b[:3], embedder=embedder)
    fused.save(tmp_path / "model")
    (tmp_path / "e.onnx").unlink()
    scores = (
        m.score(people.a[6:9], people.b[6:9]) for m in (fused, Matcher.load(tmp_path / "model"))
    )
    np.testing.assert_array_equal(*scores)


@pytest.mark.parametrize("row_bytes", [5000, 20_000])
def test_reduced_rows_fit_their_budget_and_still_match(people, rank1, row_bytes):
    reduction = Reduction.fit(people.cells_a.joined([people.cells_a, people.cells_b]), row_bytes)
    a, b = reduction(people.cells_a), describe(people.b, reduction=reduction)
    assert row_bytes / 2 < a.values[0].nbytes <= row_bytes
    assert rank1(Matcher.fit(a[TRAIN], b[TRAIN], quick=True).score(a[TEST], b[TEST])) > 0.7
    np.testing.assert_allclose(np.linalg.norm(flat_vectors(a), axis=1), 1, atol=1e-5)


def test_a_borrowed_template_helps_few_pairs(people, matcher):
    a, b = people.cells_a[40:43], people.cells_b[40:43]
    alone, borrowed = (
        roc_area(
            Matcher.fit(a, b, borrow=lender).score(people.cells_a[43:], people.cells_b[43:]),
            np.eye(27, dtype=bool),
        )
        for lender in (None, matcher)
    )
    assert borrowed > alone
