"""Reads a program's text: lines of `name = number`, then a tree as the paper prints them."""

import difflib
import re
from collections.abc import Iterable
from typing import NamedTuple, NoReturn

from nosework.core.errors import NoseworkError
from nosework.program.primitives import ANY_SEQUENCE, BRANCHES, NAMES
from nosework.program.settings import SETTINGS, check_setting
from nosework.program.tree import FORMAT_VERSION, Program, Tree

MAX_CHARACTERS = 100_000
MAX_DEPTH = 100  # beyond what evolution can make, and well inside Python's recursion limit

# Quotes and a full stop come with a tree that is pasted from the paper.
_TOKEN = re.compile(
    r"""(?P<blank>(?:[\s\ufeff"'“”‘’`]|\#[^\r\n]*)+|\.\s*\Z)
      | (?P<value>=[^\r\n\#]*)
      | (?P<name>\w+(?:-\s*\w+)*)
      | (?P<mark>.)""",
    re.VERBOSE,
)


class _Token(NamedTuple):
    kind: str
    text: str
    start: int


def parse_program(text: str, name: str = "program") -> Program:
    if len(text) > MAX_CHARACTERS:
        raise NoseworkError(f"{name}: over {MAX_CHARACTERS} characters. Give a program's file.")
    return _Parser(text, name).program()


def _plain(name: str) -> str:
    return re.sub(r"[-_\s]", "", name).lower()


class _Parser:
    def __init__(self, text: str, name: str) -> None:
        self.text, self.name = text, name
        found = (_Token(m.lastgroup or "", m.group(), m.start()) for m in _TOKEN.finditer(text))
        end = _Token("end", "", len(text.rstrip()))
        self.waiting = [end, end, *reversed([token for token in found if token.kind != "blank"])]

    def program(self) -> Program:
        settings: dict[str, float] = {}
        self.read_settings(settings)
        tree = self.tree(depth=1)
        self.read_settings(settings)
        extra = self.waiting[-1]
        if extra.text == ")":
            self.refuse(extra, "this ) closes nothing. Remove it.")
        if extra.kind != "end":
            self.refuse(extra, "the tree has already ended. Join steps with progn2(a, b).")
        settings.pop("format", None)
        return Program(tree, settings, self.name)

    def read_settings(self, settings: dict[str, float]) -> None:
        while self.waiting[-2].kind == "value":
            label, given = self.waiting.pop(), self.waiting.pop()
            name = self.known(label, [*SETTINGS, "format"], "setting")
            if name in settings:
                self.refuse(label, f"{name} is set twice. Keep one.")
            try:
                settings[name] = value = float(given.text[1:])
                if name != "format":
                    check_setting(name, value)
            except ValueError:
                self.refuse(given, f"{name} needs a number alone on its line, such as 0.5.")
            except NoseworkError as error:
                self.refuse(given, str(error))
            if name == "format" and value != FORMAT_VERSION:
                self.refuse(given, f"this nosework reads format {FORMAT_VERSION}. Upgrade it.")

    def tree(self, depth: int) -> Tree:
        token = self.waiting[-1]
        if token.kind != "name":
            self.refuse(token, f"expected a name such as Move, but {self.describe(token)}.")
        if depth > MAX_DEPTH:
            self.refuse(token, f"the tree is over {MAX_DEPTH} levels deep. Flatten it with progn.")
        name = self.known(self.waiting.pop(), NAMES, "primitive")
        branches = []
        if self.take("(") and not self.take(")"):
            branches.append(self.tree(depth + 1))
            while not self.take(")"):
                if not self.take(","):
                    found = self.describe(self.waiting[-1])
                    self.refuse(self.waiting[-1], f"expected , or the ) of {name}, but {found}.")
                branches.append(self.tree(depth + 1))
        wanted = max(2, len(branches)) if name == ANY_SEQUENCE else BRANCHES[name]
        if len(branches) != wanted:
            example = f"{name}({', '.join('abc'[:wanted])})" if wanted else name
            self.refuse(
                token, f"{name} takes {wanted} branches, not {len(branches)}. Write {example}."
            )
        return Tree(name, tuple(branches))

    def take(self, mark: str) -> bool:
        found = self.waiting[-1].text == mark
        if found:
            self.waiting.pop()
        return found

    def known(self, token: _Token, names: Iterable[str], kind: str) -> str:
        spellings = {_plain(name): name for name in names}
        given = _plain(token.text)
        if given not in spellings:
            nearest = spellings[difflib.get_close_matches(given[:40], spellings, 1, 0)[0]]
            self.refuse(token, f"there is no {kind} {token.text[:40]!r}. Did you mean {nearest}?")
        return spellings[given]

    @staticmethod
    def describe(token: _Token) -> str:
        return "the text ends" if token.kind == "end" else f"found {token.text[:40]!r}"

    def refuse(self, token: _Token, reason: str) -> NoReturn:
        before = re.split(r"\r\n|\r|\n", self.text[: token.start])
        place = f"line {len(before)}, column {len(before[-1]) + 1}"
        raise NoseworkError(f"{self.name}, {place}: {reason}") from None
