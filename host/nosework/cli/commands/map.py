"""`nosework map`."""

from collections.abc import Callable
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from nosework.cli.output_options import Force
from nosework.cli.survey_options import EstimatorOptions, SurveyOptions, with_groups
from nosework.core.errors import NoseworkError
from nosework.core.files import Json

if TYPE_CHECKING:
    from nosework.core.gas_map import GasMap
    from nosework.formats.inputs import Survey


class Extra(StrEnum):
    csv = "csv"
    ros = "ros"
    svg = "svg"
    pdf = "pdf"


@with_groups
def command(
    *,
    out: Annotated[
        Path, typer.Option(metavar="DIR", help="Where map.npz, map.png and summary.json go.")
    ],
    also: Annotated[
        list[Extra] | None,
        typer.Option(metavar="csv|ros|svg|pdf", help="More to write: cells, a ROS map, a figure."),
    ] = None,
    force: Force = False,
    estimator: EstimatorOptions,
    survey: SurveyOptions,
) -> None:
    """Map gas and wind from tables, run logs and ROS bags.

    Each input is a recording of its own. Tables of gas or wind with no positions take them from
    a table of poses among the inputs.

    \b
    Examples:
      nosework map survey.csv --plan plan.yaml --out result
      nosework map gas.csv wind.csv poses.csv --wind-convention from-cw-robot --out result
    """
    from nosework.cli.progress import with_progress
    from nosework.mapping.methods import check_method

    if estimator.method is not None:
        check_method(estimator.method)

    from nosework.view.results import map_outputs, write_map_files

    plan, extras = survey.read_plan(), [str(extra) for extra in also or ()]
    outputs = map_outputs(out, extras, [*survey.files(plan), *estimator.files], force=force)

    def work(report: Callable[[str], None]) -> "tuple[Survey, GasMap]":
        report("reading the survey")
        read = survey.read(plan)
        report("making the map")
        try:
            return read, read.estimate(**estimator.keywords(), progress=report)
        except NoseworkError:  # how the files were read often explains the refusal
            print(*read.samples.notes, sep="\n")
            raise

    read, gas_map = with_progress(work)
    paths = source = None
    about: Json = {"simulated": True} if any(r.settings.simulated for r in read.runs) else {}
    if len(read.runs) == 1 and len((run := read.runs[0]).samples) == len(read.samples):
        paths, source, about = run.paths(), run.settings.source, about | run.outcome
    with outputs.writing() as scratch:
        summary = write_map_files(
            scratch, gas_map, read.samples, paths=paths, source=source, summary=about, also=extras
        )

    from nosework.view.wording import findings

    for line in (*findings(gas_map), *read.samples.notes):
        print(line)
    print(f"{gas_map.method}: {gas_map.samples_used:,} samples used,", end=" ")
    print(f"{gas_map.samples_skipped:,} skipped; {summary['known_area']:,.1f} m² mapped.")
    if peak := summary.get("peak"):
        level = f"{peak['gas']:.4g} {gas_map.unit}".strip()
        print(f"Most gas: {level} at ({peak['x']:.2f}, {peak['y']:.2f}).")
    print(f"Wrote {out / 'map.png'}, with map.npz and summary.json.")
