"""Write the surveys that `plume` is fitted on, or fresh ones to score it on.

    python -m tools.plume.generate FOLDER [--fresh] [--only KIND...]

Flats need OpenFOAM on the path, and take a quarter of a minute each:

    micromamba create -y -p FOAM -c conda-forge openfoam=2412
    micromamba run -p FOAM uv run python -m tools.plume.generate FOLDER
"""

import argparse
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

from tools.plume.building_surveys import write_building
from tools.plume.flats import write_flat
from tools.plume.offices import write_office
from tools.plume.sites import write_site
from tools.plume.traps import write_traps

# The seeds for fitting, and the fresh ones.
KINDS = {
    "traps": (write_traps, range(101, 111), range(501, 511)),
    "sites": (write_site, range(100, 200), range(500, 600)),
    "offices": (write_office, range(100, 160), range(500, 540)),
    "buildings": (write_building, range(60), range(1000, 1030)),
    "flats": (write_flat, range(100, 160), range(500, 530)),
}


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("folder", type=Path)
    parser.add_argument("--fresh", action="store_true")
    parser.add_argument("--only", nargs="+", choices=KINDS, default=KINDS)
    args = parser.parse_args()
    with ProcessPoolExecutor() as pool:
        for kind in args.only:
            write, fitting, fresh = KINDS[kind]
            list(pool.map(partial(write, args.folder / kind), fresh if args.fresh else fitting))


if __name__ == "__main__":
    main()
