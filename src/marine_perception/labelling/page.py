"""The page on which tracks are named: one file that needs nothing else, and saves a names file."""

import hashlib
import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from marine_perception.labelling.names import COLUMNS, DAY_S, FORMAT_VERSION, Row
from marine_perception.labelling.proposal import Proposal
from marine_perception.report.page import one_file

_ASSETS = Path(__file__).parent / "assets"
_SCRIPTS = ("names.js", "views.js", "chart.js", "main.js")


def write_page(path: Path, rows: Sequence[Row], proposal: Proposal, pictures: dict[str, Any]) -> None:
    cells = [row.cells() for row in rows]
    data = {
        **pictures,
        "rows": cells,
        "columns": COLUMNS,
        "version": str(FORMAT_VERSION),
        "day_s": DAY_S,
        "vessels": proposal.vessels,
        "scale": proposal.scale,
        "small_craft": "boat" if proposal.view == "usv" else "speedboat",
        "folder": str(path.parent.resolve()),
        "key": hashlib.sha256(json.dumps([str(path.resolve()), cells]).encode()).hexdigest(),
    }
    path.write_text(one_file(_ASSETS, _SCRIPTS, data), encoding="utf-8")
