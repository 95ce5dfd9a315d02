"""A survey from whichever files the user has: tables, run logs and ROS bags."""

from collections.abc import Sequence
from dataclasses import dataclass, field, fields, replace
from itertools import groupby, pairwise
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

import nosework
from nosework.core.errors import NoseworkError
from nosework.core.gas_map import GasMap
from nosework.core.outputs import LOG_NAME
from nosework.core.plan import Plan
from nosework.core.poses import Poses
from nosework.core.samples import Samples
from nosework.core.species import species_key
from nosework.formats.clocks import apart, without_steps
from nosework.formats.options import ReadOptions
from nosework.formats.streams import Places, Streams, own_poses, side_by_side, to_samples
from nosework.formats.window import within

if TYPE_CHECKING:
    from nosework.formats.bags.frames import Mounts
    from nosework.formats.run_log import Run
    from nosework.formats.tables.layout import Layout

_FOR_ANY_INPUT = ("poses", "curve", "lag", "background", "species", "start", "end")


@dataclass(frozen=True)
class Survey:
    """What `read_survey` found: `samples`, their `plan` if there is one, and any logs' `runs`."""

    samples: Samples
    plan: Plan | None = None
    runs: "list[Run]" = field(default_factory=list)

    def estimate(self, method: str | None = None, **keywords: Any) -> GasMap:
        """The map that `nosework map` makes of this survey, with the keywords of `estimate`."""
        return nosework.estimate(self.samples, self.plan, **self.choices(method, **keywords))

    def choices(self, method: str | None = None, **keywords: Any) -> dict[str, Any]:
        """The same keywords, and for those left out or None, the choices that a run made live."""
        keywords["method"] = method
        given = {name: value for name, value in keywords.items() if value is not None}
        if not self.runs:
            return given
        live = self.runs[0].settings
        own = live.parameters if method in (None, live.method) else {}
        parameters = {**own, **given.get("parameters", {})}
        return {"method": live.method, "cell": live.cell, **given, "parameters": parameters}


def read_survey(
    inputs: str | PathLike[str] | Sequence[str | PathLike[str]],
    plan: Plan | None = None,
    **keywords: Any,
) -> Survey:
    """Read one or more tables, run logs and ROS bags, as `nosework map` does.

    With no `plan`, the survey has the first that a log or a bag brings. The keywords are the
    command's options for reading, such as `gas="mq3_left"`, with `start` and `end` for `--from` and
    `--to`, and a `units` dict for `--unit`. Each file is a recording of its own, but for tables
    that need another's poses.
    """
    options = ReadOptions.of(keywords)
    paths = [Path(inputs)] if isinstance(inputs, str | PathLike) else [Path(p) for p in inputs]
    for path in paths:
        if not path.exists():
            raise NoseworkError(f"{path}: no such file. Check the path.")
    paths = list({path.resolve(): path for path in paths}.values())
    kinds = [_kind(path) for path in paths]
    _check_options(options, kinds)
    given = None
    # A bag takes its poses from a topic, too.
    if options.poses and ("bag" not in kinds or Path(options.poses).is_file()):
        given = _read_poses(Path(options.poses), options)
    poses = _one_path(given) if given and set(kinds) != {"log"} else None

    surveys = []
    mounts: Mounts = {}
    if tables := [path for path, kind in zip(paths, kinds, strict=True) if kind == "table"]:
        surveys.append(Survey(_read_tables(tables, options, poses, len(tables) == len(paths))))
    for path, kind in zip(paths, kinds, strict=True):
        if kind == "log":
            from nosework.formats.run_log import clock_steps, read_run

            on_its_clock = _one_path(given, clock_steps(path)) if given else None
            run = read_run(path, poses=on_its_clock, model=options.gas_model)
            surveys.append(Survey(run.samples, run.plan, [run]))
        elif kind == "bag":
            from nosework.formats.bags.survey import read_bag

            surveys.append(Survey(*read_bag(path, options, poses, plan, mounts)))
    samples = apart(_join([survey.samples for survey in surveys]))
    samples = within(samples, options.start, options.end)
    samples.species = species_key(options.species or "") or samples.species
    if options.z == "none":
        samples.z = np.full(len(samples), np.nan)
    plan = plan or next((survey.plan for survey in surveys if survey.plan), None)
    return Survey(samples, plan, [run for survey in surveys for run in survey.runs])


def _read_poses(path: Path, options: ReadOptions) -> list[Streams]:
    """A robot's path from a TUM file, or a table of time, x, y and perhaps yaw or a quaternion."""
    from nosework.formats.tables.layout import Layout
    from nosework.formats.tables.survey import read_table

    table = Layout(path, replace(options, sheet=None), poses_only=True)
    for role in ("x", "time"):
        if role not in table.columns:
            raise table.missing(role)
    return read_table(table)[0]


def _kind(path: Path) -> str:
    if path.is_dir():
        if (path / LOG_NAME).exists():
            return "log"
        if (path / "metadata.yaml").exists():
            return "bag"
        raise NoseworkError(f"{path}: a folder with no run and no ROS bag. Name the files in it.")
    suffix = path.suffix.lower()
    if suffix == ".mcap":
        from nosework.runlog.reader import is_run_log

        return "log" if is_run_log(path) else "bag"
    return "bag" if suffix in (".bag", ".db3") else "table"


def _check_options(options: ReadOptions, kinds: Sequence[str]) -> None:
    """An option that nothing would use is refused, lest the user think that it had worked."""
    for name in (each.name for each in fields(options)):
        given = getattr(options, name)
        if not given or name in _FOR_ANY_INPUT or (name, given) == ("z", "none"):
            continue
        if name in ("frame", "map_topic", "clock") or (name == "wind" and given != "none"):
            fits, what = "bag" in kinds, "ROS bags"
        elif name in ("time", "x", "y", "z", "yaw", "decimal", "sheet", "encoding"):
            fits, what = "table" in kinds or bool(options.poses), "tables"
        else:
            fits = set(kinds) != {"log"} or (name == "units" and bool(options.poses))
            what = "tables and ROS bags"
        if not fits:
            option = "--unit" if name == "units" else f"--{name.replace('_', '-')}"
            raise NoseworkError(f"{option} is for {what}, and no input is one. Leave it out.")


def _read_tables(
    paths: Sequence[Path], options: ReadOptions, poses: Poses | None, alone: bool
) -> Samples:
    from nosework.formats.tables.layout import Layout
    from nosework.formats.tables.survey import read_table

    tables = [Layout(path, options) for path in paths]
    _check_columns(tables, poses is not None, alone)
    read, notes = zip(*map(read_table, tables), strict=True)
    placed = [streams for streams in read if streams[0].places and poses is None]
    loose = [each for streams in read if streams not in placed for each in streams]
    recordings = [
        [to_samples(each, options) for each in group]
        for streams in placed
        if streams[0].gas or streams[0].wind
        for _, group in groupby(streams, lambda each: each.recording)
    ]
    if loose:
        if poses is None:
            bare = [streams for streams in placed if not streams[0].gas and not streams[0].wind]
            poses = _one_path([each for streams in bare or placed for each in streams])
        recordings.append([to_samples(each, options, poses) for each in loose])
    samples = _join([side_by_side(parts) for parts in recordings])
    samples.notes = notes
    return samples


def _check_columns(tables: "list[Layout]", have_poses: bool, alone: bool) -> None:
    for role, names in tables[0].named.items():
        for name in names if alone else ():
            if not any(table.has(name) for table in tables):
                raise tables[0].missing(role, name)
    loose = [table for table in tables if "x" not in table.columns]
    if len(loose) == len(tables) and not have_poses:
        raise loose[0].missing("x")
    for table in tables:
        if not table.has_readings and (table in loose or not loose or have_poses):
            raise table.missing("gas")
    if alone and not any("gas" in table.columns for table in tables):
        raise next(table for table in tables if table.has_readings).missing("gas")


def _one_path(sources: Sequence[Streams], steps: Sequence[tuple[float, float]] = ()) -> Poses:
    if steps:  # which the reader of the table may have taken for new recordings
        t, *rest = np.hstack([each.places for each in sources if each.places])
        sources = [Streams(sources[0].path, Places(without_steps(t, steps), *rest))]
    parts = [(own_poses(each), each.path) for each in sources if each.places]
    for poses, path in parts:
        if not len(poses):
            raise NoseworkError(f"{path}: no pose has a time. Name a column of times with --time.")
    parts.sort(key=lambda part: part[0].t[0])
    for (earlier, one), (later, other) in pairwise(parts):
        if later.t[0] < earlier.t[-1]:
            files = f"{one} holds" if one == other else f"{one} and {other} hold"
            raise NoseworkError(
                f"{files} different paths at the same time. Give one robot's poses, on a clock"
                " that never restarts, with --poses, or x and y columns to every table."
            )
    return Poses.join([poses for poses, _ in parts])


def _join(parts: Sequence[Samples]) -> Samples:
    return parts[0] if len(parts) == 1 else Samples.join(parts)
