"""Print Tables 2 to 5 of Villarreal, Olague and Gordillo from the `paper` world, beside theirs.

python -m tools.papers.gp_tables [--seed N]
"""

import argparse

from nosework.core.text import columns
from nosework.evolution import episode
from nosework.evolution.entrants import Entrant, compare
from nosework.evolution.statistics import differences, normality
from nosework.world.library import load_world

RUNS = 200
# Elapsed steps, straight movements, turns and outcome of ten runs.
EXAMPLES = {
    "basic": (
        "350 350 350 350 350 350 350 350 94 350",
        "91 90 100 103 90 88 93 90 29 92",
        "143 142 134 131 145 146 141 144 34 143",
        "F C F F C F C F S F",
    ),
    "gp1": (
        "220 100 253 111 350 350 220 193 230 136",
        "85 39 100 41 150 148 80 72 90 56",
        "62 28 69 31 84 86 67 57 64 35",
        "S S S F F C S S S S",
    ),
}
TOTALS = {
    "rozas": (133, 20, 113, 67, 0, -13.51, 0.426),
    "basic": (56, 25, 31, 144, 46, -6.95, 0.449),
    "gp1": (137, 119, 18, 63, 44, 5.08, 0.492),
}
TESTS = {"kolmogorov_smirnov": 1.3531e-25, "wilcoxon": 3.2523e-16, "kruskal_wallis": 3.3007e-16}


def examples(entrant: Entrant) -> str:
    outcomes = entrant.outcomes
    ours = [outcomes[value].astype(int) for value in (episode.STEPS, episode.MOVES, episode.TURNS)]
    rows: list[list[object]] = [["run", *range(1, 11)]]
    names = ("elapsed steps", "straight movements", "turns", "outcome")
    for name, mine, theirs in zip(
        names, [*ours, outcomes.verdicts], EXAMPLES[entrant.name], strict=True
    ):
        rows += [[name, *mine[:10]], ["  the paper", *theirs.split()]]
    return columns(rows)


def totals(entrant: Entrant) -> list[str]:
    outcomes = entrant.outcomes
    closer, arrived = outcomes.closer.sum(), outcomes.arrived.sum()
    fitness = outcomes.paper_fitness.sum()
    counts = closer, arrived, closer - arrived, RUNS - closer, outcomes[episode.OUTSIDE].sum()
    ours = (*counts, round(fitness, 2), round((fitness + 135) / 285, 3))
    cells = [f"{a:g} ({b:g})" for a, b in zip(ours, TOTALS[entrant.name], strict=True)]
    return [entrant.name, *cells]


def tests(basic: Entrant, gp1: Entrant) -> str:
    rows = [
        [f"lilliefors, {e.name}", f"{normality(e.outcomes):.2g}", "0.001"] for e in (basic, gp1)
    ]
    found = differences(basic.outcomes, gp1.outcomes, paired=True)
    rows += [[name, f"{found[name]:.2g}", f"{theirs:.2g}"] for name, theirs in TESTS.items()]
    return columns([["test", "p", "the paper"], *rows])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=0)
    entrants = compare(
        list(TOTALS), load_world("paper"), RUNS, parser.parse_args().seed, paths=True
    )
    _, basic, gp1 = entrants
    heading = ",closer,arrived,closer only,farther,out of area,fitness,normalised".split(",")  # noqa: SIM905
    print("Table 2: ten runs of Basic", examples(basic), sep="\n", end="\n\n")
    print("Table 3: ten runs of GP1", examples(gp1), sep="\n", end="\n\n")
    print(f"Table 4: {RUNS} runs, with the paper's in brackets")
    print(columns([heading, *map(totals, entrants)]), end="\n\n")
    print("Table 5: Basic against GP1, over behaviour signatures", tests(basic, gp1), sep="\n")


if __name__ == "__main__":
    main()
