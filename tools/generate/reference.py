"""Write the reference of the Python API from its docstrings. With --check, fail if it is stale."""

import inspect
import re
import sys
from collections.abc import Callable, Iterator
from functools import cached_property
from pathlib import Path
from textwrap import fill

import nosework

PAGE = Path(__file__).parents[2] / "docs/api.md"
NOTICE = "<!-- Written by `python -m tools.generate.reference` from docstrings. Do not edit. -->"


def signature(name: str, function: Callable[..., object]) -> str:
    """Names, defaults and the result's type. Other types are left to the editor."""
    whole, parts, named_only = inspect.signature(function), [], False
    for each in whole.parameters.values():
        if each.kind is each.KEYWORD_ONLY and not named_only:
            parts.append("*")
            named_only = True
        default = re.sub(r"<.*>|.{40,}", "...", repr(each.default))
        stars = "**" * (each.kind is each.VAR_KEYWORD)
        parts.append(stars + each.name + f"={default}" * (each.default is not each.empty))
    parts = [part for part in parts if part != "self"]
    result = whole.return_annotation
    shown = re.sub(r"\w+\.|'", "", inspect.formatannotation(result))
    told = f" -> {shown}" * (not inspect.isclass(function) and result not in (None, whole.empty))
    return f"{name}({', '.join(parts)}){told}".replace("dict[str, Any]", "dict")


def members(cls: type) -> Iterator[str]:
    """A line for each public method and property that has a docstring."""
    ours = [base for base in cls.__mro__ if base.__module__.startswith("nosework.")]
    for name in dict.fromkeys(name for base in ours for name in vars(base)):
        member = getattr(cls, name)
        is_property = isinstance(member, property | cached_property)
        if name[0] != "_" and (is_property or inspect.isroutine(member)) and member.__doc__:
            title = name if is_property else signature(name, member)
            text = " ".join(member.__doc__.split())
            yield fill(f"- `{title}`: {text}", 100, subsequent_indent="  ", break_on_hyphens=False)


def entry(name: str) -> Iterator[str]:
    thing = getattr(nosework, name)
    if not thing.__doc__ or thing.__doc__.startswith(f"{name}("):  # a dataclass makes one up
        sys.exit(f"nosework.{name} has no docstring. Write one.")
    yield f"### {name}"
    if not (inspect.isclass(thing) and issubclass(thing, Exception)):
        yield f"```text\n{fill(signature(name, thing), 100, subsequent_indent='    ')}\n```"
    yield inspect.cleandoc(thing.__doc__)
    if inspect.isclass(thing) and (lines := list(members(thing))):
        yield "\n".join(lines)


def page() -> str:
    parts = [
        NOTICE,
        "# Python API",
        f"{nosework.__doc__}Each name here comes with `import nosework`.",
    ]
    for topic, names in nosework._API.items():
        parts += [f"## {topic}", *(part for name in names for part in entry(name))]
    return "\n\n".join(parts) + "\n"


if __name__ == "__main__":
    if "--check" not in sys.argv:
        PAGE.write_text(page(), "utf-8", newline="\n")
    elif PAGE.read_text("utf-8") != page():
        sys.exit(f"{PAGE.name} is stale. Run `python -m tools.generate.reference`.")
