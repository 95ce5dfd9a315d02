"""`nosework tune`."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from nosework.cli.output_options import FORCE
from nosework.cli.survey_options import EstimatorOptions, SurveyOptions, Truth, with_groups
from nosework.core.outputs import Outputs

if TYPE_CHECKING:
    from nosework.mapping.tuning import Tuned


@with_groups
def command(
    *,
    out: Annotated[Path, typer.Option(metavar="FILE", help="The parameters' YAML file.")] = Path(
        "parameters.yaml"
    ),
    truth: Truth = None,
    fit: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="Fit only this (repeat it for more).")
    ] = None,
    trials: Annotated[int, typer.Option(min=1, help="The most sets of values to try.")] = 80,
    force: Annotated[bool, typer.Option("--force", "--overwrite", help=FORCE)] = False,
    estimator: EstimatorOptions,
    survey: SurveyOptions,
) -> None:
    """Fit an estimator's parameters to your own survey.

    Without a ground truth, it leaves stretches of the path out and predicts them from the rest.

    \b
    Example:
      nosework tune survey.csv --plan plan.yaml --out tuned.yaml
      nosework map survey.csv --plan plan.yaml --parameters tuned.yaml --out result
    """
    from nosework.cli.progress import with_progress
    from nosework.mapping.parameters import write_parameters

    plan = survey.read_plan()
    outputs = Outputs.file(out, [*survey.files(plan), *estimator.files, truth], force=force)

    def work(report: Callable[[str], None]) -> "Tuned":
        from nosework.mapping.truth import read_truth
        from nosework.mapping.tuning import tune

        keywords = estimator.keywords()
        read = survey.read(plan, keywords["prior"])
        for note in read.samples.notes:
            print(note)
        return tune(
            read.samples,
            read.plan,
            truth=read_truth(truth, read.samples.projection) if truth else None,
            fit=fit or (),
            trials=trials,
            progress=report,
            **read.choices(**keywords),
        )

    tuned = with_progress(work)
    with outputs.writing() as scratch:
        write_parameters(scratch / out.name, tuned.parameters)
    for name, start in tuned.start.items():
        print(f"{name:20}{start:8.4g} -> {tuned.parameters[name]:.4g}")
    against = "the truth" if truth else "the readings left out"
    for name, before in tuned.before.items():
        print(f"Relative {name} error on {against}: {before:.3f} -> {tuned.after[name]:.3f}")
    print(f"Wrote {out}. Give it to `nosework map` as --parameters, with the same method and cell.")
