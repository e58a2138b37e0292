"""`onward match`: fit, update, score, explain and evaluate."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from onward.cli import match_options as given
from onward.cli.options import AsJson, Device, NewModel, Seed, print_json, tell

if TYPE_CHECKING:
    from onward.io.crop_lists import Track
    from onward.matching import Matcher

app = typer.Typer(no_args_is_help=True, help="Whether crops from two cameras show the same one.")


@app.command(epilog="Example: onward match fit pairs.csv -o gate-yard.match")
def fit(
    pairs: given.PairsSource,
    output: NewModel,
    second: given.SecondFolder = None,
    method: Annotated[
        str, typer.Option(help="onward, stauffer, template, histogram or ssd.")
    ] = "onward",
    cameras: given.Cameras = None,
    prior: given.Prior = None,
    costs: given.Costs = None,
    embedder: given.EmbedderFile = None,
    embeddings: given.Embeddings = None,
    pixels: given.Pixels = None,
    space: given.Space = None,
    width: given.Width = None,
    learn_kernel: given.LearnKernel = False,
    transfer: given.Transfer = False,
    rank: given.Rank = None,
    parts: given.Parts = None,
    templates: given.Templates = None,
    seed: Seed = 0,
    device: Device = "auto",
) -> None:
    """Learn how objects look from one camera and from another, from pairs of crops."""
    from onward.matching import Matcher, Odds
    from onward.matching.options import checked

    options = given.pixel_options(
        pixels, space, width, learn_kernel, transfer, rank, parts, templates
    )
    odds, network = given.odds(Odds(), prior, costs), given.embedder(embedder)
    known = given.pairs(pairs, second, cameras, embeddings, output)
    if embeddings and checked(method) != "onward":
        raise typer.BadParameter("only the method 'onward' takes them", param_hint="--embeddings")
    matcher = Matcher.fit(
        known, method=checked(method), options=options, odds=odds, embedder=network, seed=seed
    )
    _save(matcher, output)


@app.command(epilog="Example: onward match update may.match june.csv -o june.match --forget 0.5")
def update(
    model: Annotated[Path, typer.Argument(metavar="MODEL", help="A fitted model.")],
    pairs: given.PairsSource,
    output: NewModel,
    second: given.SecondFolder = None,
    forget: Annotated[
        float, typer.Option(help="The share of their weight that earlier pairs lose, 0 to 1.")
    ] = 0.0,
    cameras: given.Cameras = None,
    embeddings: given.Embeddings = None,
    seed: Seed = 0,
    device: Device = "auto",
) -> None:
    """Add pairs to a fitted model. The earlier crops are not needed."""
    from onward.matching import Matcher

    matcher = Matcher.load(model)
    known = given.pairs(pairs, second, cameras, embeddings, output, model)
    _save(matcher.update(known, forget=forget, seed=seed), output)


@app.command(epilog="Example: onward match score gate/ yard/ -o scores.csv --model gate-yard.match")
def score(
    a: Annotated[str, typer.Argument(metavar="A", help=f"Camera a's crops: {given.CROPS}")],
    b: Annotated[str, typer.Argument(metavar="B", help="Camera b's crops, likewise.")],
    output: Annotated[Path, typer.Option("--output", "-o", help="The CSV file to write.")],
    model: Annotated[Path | None, typer.Option(help="Without one, no pairs are needed.")] = None,
    by_track: Annotated[
        bool, typer.Option("--by-track", help="Score a table's rows with one `track` as one.")
    ] = False,
    prior: given.Prior = None,
    costs: given.Costs = None,
    embedder: given.EmbedderFile = None,
    embeddings: given.Embeddings = None,
    device: Device = "auto",
) -> None:
    """Write a score, a probability and a decision for every pair of a crop from A and from B."""
    from onward.io.crop_lists import files_of, read_crops, with_embeddings
    from onward.io.output import check_output
    from onward.io.score_table import check_size, write_scores
    from onward.matching import Matcher

    lists = read_crops(a, by_track), read_crops(b, by_track)
    check_size(*(len(crops.names) for crops in lists))
    check_output(output, [a, b, model, *files_of(lists[0].tracks + lists[1].tracks)])
    if model and embedder:
        raise typer.BadParameter(
            "a model keeps the one it was fitted with", param_hint="--embedder"
        )
    matcher = Matcher.load(model) if model else Matcher(embedder=given.embedder(embedder))
    matcher = replace(matcher, odds=given.odds(matcher.odds, prior, costs))
    scores = matcher.score(
        *(with_embeddings(c.tracks, embeddings) if embeddings else c.tracks for c in lists)
    )
    matches = scores > matcher.threshold
    columns = {"score": scores, "probability": matcher.probability(scores).astype("float32")}
    write_scores(output, lists[0].names, lists[1].names, **columns, match=matches.astype("int8"))
    tell(f"Wrote {output}: {matches.sum():,} of {scores.size:,} pairs match. {_basis(matcher)}")


@app.command(epilog="Example: onward match explain gate-yard.match --pair a.jpg b.jpg -o why.png")
def explain(
    source: Annotated[
        Path, typer.Argument(metavar="MODEL|PAIRS", help="A model, or pairs as `fit` takes them.")
    ],
    output: Annotated[Path, typer.Option("--output", "-o", "--plot", help="The picture to write.")],
    second: given.SecondFolder = None,
    method: Annotated[str, typer.Option(help="For pairs: onward or stauffer.")] = "onward",
    pair: Annotated[
        tuple[Path, Path] | None,
        typer.Option(metavar="A B", help="Two crops whose parts to compare; else one held out."),
    ] = None,
    masks: Annotated[tuple[Path, Path] | None, typer.Option(metavar="A B", help="Theirs.")] = None,
    template: Annotated[int, typer.Option(help="Which to draw, where a model has several.")] = 0,
    cameras: given.Cameras = None,
    embeddings: given.Embeddings = None,
    as_json: AsJson = False,
    device: Device = "auto",
) -> None:
    """Draw a matcher's templates and parts, and which parts of one pair agreed."""
    from onward.io.crop_lists import Crop, with_embeddings
    from onward.io.output import check_output
    from onward.io.pair_lists import is_model
    from onward.matching import Matcher, explanation
    from onward.matching.options import checked
    from onward.report.figures import save_figure
    from onward.report.matching import plot_explanation

    check_output(output, [source, second, *(pair or ()), *(masks or ())])
    tracks: list[Track] = [(crop,) for crop in map(Crop, pair or (), masks or (None, None))]
    if not is_model(source):
        known = given.pairs(source, second, cameras, embeddings, output)
        if not tracks:
            tracks, known = known.without_first_match()
        matcher = Matcher.fit(known, method=checked(method))
    else:
        matcher = Matcher.load(source)
    tracks = with_embeddings(tracks, embeddings) if embeddings else tracks
    why = explanation.explain_pair(matcher, *tracks) if tracks else None
    save_figure(plot_explanation(explanation.explain(matcher, template), why), output)
    if as_json:
        print_json(why.record() if why else {})
    tell(f"Wrote {output}.")


@app.command(epilog="Example: onward match evaluate gate/ yard/ --method onward --plot roc.png")
def evaluate(
    pairs: given.PairsSource,
    second: given.SecondFolder = None,
    method: Annotated[
        list[str] | None,
        typer.Option(help="As for `fit`, or no-pairs. Repeat it; without it, all are compared."),
    ] = None,
    splits: Annotated[int, typer.Option(help="How many random halves to fit and test on.")] = 5,
    most: Annotated[int | None, typer.Option("--pairs", help="Fit on only this many.")] = None,
    plot: Annotated[Path | None, typer.Option(help="Draw ROC, CMC and reliability.")] = None,
    cameras: given.Cameras = None,
    prior: given.Prior = None,
    embedder: given.EmbedderFile = None,
    embeddings: given.Embeddings = None,
    pixels: given.Pixels = None,
    space: given.Space = None,
    width: given.Width = None,
    learn_kernel: given.LearnKernel = False,
    transfer: given.Transfer = False,
    rank: given.Rank = None,
    parts: given.Parts = None,
    templates: given.Templates = None,
    seed: Seed = 0,
    as_json: AsJson = False,
    device: Device = "auto",
) -> None:
    """Compare methods: fit on a random half of the objects, rank the other half, and repeat."""
    from onward.evaluation.matching import CHOICES, evaluate_matchers
    from onward.matching import Odds
    from onward.matching.results import comparison_table

    options = given.pixel_options(
        pixels, space, width, learn_kernel, transfer, rank, parts, templates
    )
    odds = given.odds(Odds(), prior, None)
    figures = evaluate_matchers(
        given.pairs(pairs, second, cameras, embeddings, plot),
        method or CHOICES,
        splits=splits,
        most_pairs=most,
        options=options,
        odds=odds,
        embedder=given.embedder(embedder),
        seed=seed,
    )
    if as_json:
        print_json([found.record() for found in figures])
    else:
        typer.echo(comparison_table(figures))
    if plot:
        from onward.report.figures import save_figure
        from onward.report.matching import plot_comparison

        save_figure(plot_comparison(figures, odds.prior), plot)


def _save(matcher: "Matcher", output: Path) -> None:
    matcher.save(output)
    tell(f"Wrote {output}, fitted on {matcher.matches:,} matches. {_basis(matcher)}")


def _basis(matcher: "Matcher") -> str:
    rough = "" if matcher.held_out else ", and rough until four or more objects are fitted"
    return (
        f"Probabilities are for a prior of {matcher.odds.prior:g}{rough}; "
        f"a score over {matcher.threshold:.4f} is a match."
    )
