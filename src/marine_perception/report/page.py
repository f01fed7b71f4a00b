"""Joins the page's HTML, CSS, scripts and data into one file."""

import json
from pathlib import Path
from string import Template

from marine_perception import __version__
from marine_perception.report.playback import Playback

ASSETS = Path(__file__).parent / "assets"
SCRIPTS = ("run.js", "map.js", "panes.js", "plots.js", "panel.js", "main.js")


def write_page(playback: Playback, path: Path) -> None:
    # With no "<" in it, no vessel name or reason can end the script element that holds the data.
    data = json.dumps(playback.as_json(), allow_nan=False, separators=(",", ":")).replace("<", "\\u003c")
    page = Template(_asset("page.html")).substitute(
        style=_asset("style.css"), script="\n".join(map(_asset, SCRIPTS)), data=data, version=__version__
    )
    path.write_text(page, encoding="utf-8")


def _asset(name: str) -> str:
    return (ASSETS / name).read_text(encoding="utf-8")
