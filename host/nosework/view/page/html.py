"""The page as one file, which asks nothing of any other site."""

import json
from base64 import b64encode
from hashlib import sha256
from importlib.resources import files
from string import Template

from nosework.core.files import Json

SCRIPTS = ("story.js", "map_view.js", "traces.js", "panels.js", "controls.js", "page.js")


def render(story: Json | None = None) -> str:
    """With a story inlined, or else connecting to the server that it came from."""
    script = "\n".join(map(_static, SCRIPTS))
    digest = b64encode(sha256(script.encode()).digest()).decode()
    policy = (
        f"default-src 'none'; script-src 'sha256-{digest}'; style-src 'unsafe-inline';"
        f" img-src data:; connect-src '{'none' if story else 'self'}'"
    )
    # With no "<", nothing in a name or note can end the element that holds the story.
    data = encode(story).replace("<", "\\u003c")
    page = Template(_static("page.html"))
    return page.substitute(policy=policy, style=_static("page.css"), story=data, script=script)


def encode(story: Json | None) -> str:
    return json.dumps(story, separators=(",", ":"))


def _static(name: str) -> str:
    return files("nosework.view.page").joinpath("static", name).read_text(encoding="utf-8")
