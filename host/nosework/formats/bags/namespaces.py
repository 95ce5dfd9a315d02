"""Each robot's own tf, where a bag holds several under their namespaces."""

from collections import defaultdict
from functools import cache, partial
from itertools import combinations

from nosework.formats.bags.bag import TF, Bag
from nosework.formats.bags.frames import Mounts, TfTree

SharedMounts = dict[str, Mounts]  # by namespace


class Namespaces:
    """Play the bag to its `listeners` first."""

    def __init__(self, bag: Bag, *, stamped: bool) -> None:
        self._bag, self._joined = bag, cache(self._join)
        self._trees: dict[str, TfTree] = defaultdict(lambda: TfTree(stamped=stamped))
        self.listeners = {
            topic: partial(self._trees[_namespace(topic)].add, static="static" in topic)
            for topic in bag.of_type(TF)
        }

    def share_mounts(self, mounts: SharedMounts) -> None:
        for name, tree in self._trees.items():
            tree.share_mounts(mounts.setdefault(name, {}))

    def tree_of(self, topic: str) -> TfTree:
        """That of the topic's own namespaces, and of the others unless they are other robots'."""
        own = sorted((name for name in self._trees if topic.startswith(name)), key=len)[::-1]
        return self._joined(tuple(own))

    def _join(self, own: tuple[str, ...]) -> TfTree:
        tree = TfTree.join([self._trees[name] for name in own])
        others = [each for name, each in self._trees.items() if name not in own]
        others = [each for each in others if not each.parents.keys() & tree.parents.keys()]
        if not any(a.parents.keys() & b.parents.keys() for a, b in combinations(others, 2)):
            return TfTree.join([tree, *others])
        if not any(map(tree.travels, tree.parents)):
            topics = [name for name in self._bag.of_type(TF) if "static" not in name]
            self._bag.only(topics, "poses", "--poses")
        return tree


def _namespace(topic: str) -> str:
    return topic[: topic.rindex("/") + 1]
