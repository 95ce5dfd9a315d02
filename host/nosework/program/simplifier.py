"""Makes a tree smaller without changing one action of the robot, whatever it senses."""

from nosework.program.primitives import ANY_SEQUENCE, SEQUENCES, TESTS
from nosework.program.tree import Tree

# Patience is at least one sniff, so these two tests never hold together.
_EXCLUDES = {"ifOdor": "ifLost", "ifLost": "ifOdor"}


def simplify(tree: Tree) -> Tree:
    steps = _steps(tree, {})
    # The tree runs again and again, so once is as good as several times.
    period = next(n for n in range(1, len(steps) + 1) if steps == steps[:n] * (len(steps) // n))
    return sequence(steps[:period])


def sequence(steps: list[Tree]) -> Tree:
    if len(steps) == 1:
        return steps[0]
    return Tree(f"progn{len(steps)}" if len(steps) <= 3 else ANY_SEQUENCE, tuple(steps))


def _steps(tree: Tree, known: dict[str, bool]) -> list[Tree]:
    """The tree as a flat sequence. `known` holds the tests made since the last action."""
    name, branches = tree
    if name in SEQUENCES:
        first = _steps(branches[0], known)
        return first + [step for branch in branches[1:] for step in _steps(branch, {})]
    if name not in TESTS:
        return [tree]
    if name in known:
        return _steps(branches[0 if known[name] else 1], known)
    ruled_out = {_EXCLUDES[name]: False} if name in _EXCLUDES else {}
    then = _steps(branches[0], known | ruled_out | {name: True})
    otherwise = _steps(branches[1], known | {name: False})
    if then == otherwise:
        return then
    ending: list[Tree] = []
    while min(len(then), len(otherwise)) > 1 and then[-1] == otherwise[-1]:
        ending.insert(0, then.pop())
        otherwise.pop()
    return [Tree(name, (sequence(then), sequence(otherwise))), *ending]
