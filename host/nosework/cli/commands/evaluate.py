"""`nosework evaluate`."""

import json
import sys
from collections.abc import Callable
from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated

import typer

from nosework.cli.survey_options import EstimatorOptions, SurveyOptions, Truth, with_groups

if TYPE_CHECKING:
    from nosework.core.samples import Samples
    from nosework.mapping.evaluation import Score

_COLUMNS = {
    "error": ("error", "{:.4g}"),
    "relative": ("over the mean's", "{:.2f}"),
    "coverage": ("in 90% interval", "{:.0%}"),
    "shown": ("not masked", "{:.0%}"),
    "wind_error": ("wind error", "{:.0%}"),
    "seconds": ("time", "{:.2f} s"),
}


@with_groups
def command(
    *,
    truth: Truth = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON, not a table.")] = False,
    estimator: EstimatorOptions,
    survey: SurveyOptions,
) -> None:
    """Score every method on your own survey, beside a plain mean.

    Without a ground truth, it leaves out stretches of the path, or fixed sensors, and predicts
    their gas from the rest.

    Example: nosework evaluate survey.csv --plan plan.yaml
    """
    from nosework.cli.progress import with_progress
    from nosework.core.text import columns

    def work(report: Callable[[str], None]) -> "tuple[Samples, list[Score]]":
        from nosework.mapping.evaluation import evaluate
        from nosework.mapping.truth import read_truth

        keywords = estimator.keywords()
        read = survey.read(survey.read_plan(), keywords["prior"])
        for note in read.samples.notes:
            print(note, file=sys.stderr if as_json else sys.stdout)
        method = keywords.pop("method")
        keywords["cell"] = read.choices(cell=keywords["cell"]).get("cell")
        true = read_truth(truth, read.samples.projection) if truth else None
        methods = [method] if method else []
        scores = evaluate(read.samples, read.plan, methods, truth=true, progress=report, **keywords)
        return read.samples, scores

    samples, scores = with_progress(work)
    if as_json:
        print(json.dumps([asdict(score) for score in scores], indent=2))
        return
    left_out = "stretches of the path" if samples.fixed_places() is None else "sensors"
    against = "the truth" if truth else f"{left_out} that were left out"
    print(f"Root mean square error, in {samples.unit or 'the unit of the input'}, on {against}:")
    rows = [["method", *(title for title, _ in _COLUMNS.values())]]
    for score in scores:
        cells = ((getattr(score, name), form) for name, (_, form) in _COLUMNS.items())
        rows.append([score.method, *("-" if v is None else form.format(v) for v, form in cells)])
    print(columns(rows))
    for score in scores:
        if score.refusal:
            print(f"{score.method} made no map. {score.refusal}")
