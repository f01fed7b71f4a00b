"""Joins the page's HTML, CSS, scripts and data into one file."""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from string import Template
from typing import Any

from marine_perception import __version__
from marine_perception.report.playback import Playback

ASSETS = Path(__file__).parent / "assets"
SCRIPTS = ("run.js", "map.js", "panes.js", "plots.js", "panel.js", "main.js")


def write_page(playback: Playback, path: Path) -> None:
    path.write_text(one_file(ASSETS, SCRIPTS, playback.as_json()), encoding="utf-8")


def one_file(assets: Path, scripts: Sequence[str], data: Mapping[str, Any]) -> str:
    """Fills `page.html` of that folder with its `style.css`, the scripts and the data."""
    html, style, *code = ((assets / name).read_text("utf-8") for name in ("page.html", "style.css", *scripts))
    # With no "<" in it, no vessel name or reason can end the script element that holds the data.
    text = json.dumps(data, allow_nan=False, separators=(",", ":")).replace("<", "\\u003c")
    return Template(html).substitute(style=style, script="\n".join(code), data=text, version=__version__)
