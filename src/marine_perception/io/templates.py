"""Template files: one partner's views, as JSON."""

import json
from pathlib import Path
from urllib.parse import quote

import numpy as np

from marine_perception.arrays import Array
from marine_perception.errors import InputError
from marine_perception.messages import Templates
from marine_perception.partner.matcher import VIEWS

FORMAT_VERSION = 1
SUFFIX = ".templates.json"
MAX_BYTES = 16_000_000
_MAX_RANGE_M = 10_000.0


def template_path(folder: Path, vessel: str) -> Path:
    """Where a partner's templates go. Its name came over the radio, so it is quoted."""
    return folder / f"{quote(vessel, safe='')}{SUFFIX}"


def save_templates(path: str | Path, templates: Templates) -> None:
    """Writes them to a tenth of a millimetre. A file at `path` is replaced in one step, so ask before calling."""
    xyz = templates.xyz.astype(float).round(4)
    views = {name: xyz[templates.view == view].tolist() for view, name in enumerate(VIEWS) if view in templates.view}
    document = {"format_version": FORMAT_VERSION, "vessel": templates.vessel, "views": views}
    partial = Path(f"{path}.partial")
    partial.write_text(json.dumps(document) + "\n", encoding="utf-8")
    partial.replace(path)


def load_templates(path: str | Path) -> Templates:
    document = _read(Path(path))
    vessel, views = document.get("vessel"), document.get("views")
    if not isinstance(vessel, str) or not vessel:
        raise InputError(f"{path}: 'vessel' must be the partner's name")
    if not isinstance(views, dict) or not views or not set(views) <= set(VIEWS):
        raise InputError(f"{path}: 'views' must hold one or more of {', '.join(VIEWS)}, and nothing else")
    clouds = [_points(rows, f"{path}: the view '{name}'") for name, rows in views.items()]
    labels = np.repeat([VIEWS.index(name) for name in views], [len(cloud) for cloud in clouds])
    return Templates(vessel, np.concatenate(clouds), labels.astype(np.int32))


def _read(path: Path) -> dict:
    try:
        if path.stat().st_size > MAX_BYTES:
            raise InputError(f"{path} is over {MAX_BYTES // 1_000_000} MB, too large for a template file")
        document = json.loads(path.read_bytes())
    except OSError as error:
        raise InputError(f"cannot read the template file {path}: {error.strerror}") from error
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path} is not a template file, which is JSON: {error}") from error
    if not isinstance(document, dict) or "format_version" not in document:
        raise InputError(f"{path} is not a template file; `marine-perception templates` makes them")
    if (version := document["format_version"]) != FORMAT_VERSION:
        raise InputError(f"{path} has template format {version!r}; this release reads format {FORMAT_VERSION}")
    return document


def _points(rows: object, where: str) -> Array:
    problem = f"{where} must be a list of [x, y, z] in metres, within {_MAX_RANGE_M:.0f} m of the observer"
    try:
        xyz = np.array(rows, float)
    except (TypeError, ValueError, OverflowError) as error:
        raise InputError(problem) from error
    if xyz.shape[1:] != (3,) or not (np.abs(xyz) <= _MAX_RANGE_M).all():
        raise InputError(problem)
    return xyz.astype(np.float32)
