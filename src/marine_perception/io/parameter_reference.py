"""Writes the parameter reference from the declarations: `python -m marine_perception.io.parameter_reference FILE`."""

import inspect
import itertools
import json
import sys
from pathlib import Path

from marine_perception.io.flat_settings import KIND_NAMES, Declaration, declarations
from marine_perception.settings import Settings

COMMAND = "python -m marine_perception.io.parameter_reference docs/parameters.md"
_HEAD = f"""# Parameters

Every parameter of a vessel, under the same name for `run` and the ROS nodes.
[Inputs](inputs.md#parameter-files) says how to write a parameter file.
This page is made from `settings/` by `{COMMAND}`.
"""


def reference() -> str:
    """The text of `docs/parameters.md`."""
    parts = [_HEAD]
    for section, group in itertools.groupby(declarations().values(), lambda each: each.name.partition(".")[0]):
        parts.append(f"## {section}\n")
        kind = type(getattr(Settings(), section))
        summary = inspect.getdoc(kind) or ""
        if not summary.startswith(f"{kind.__name__}("):  # A dataclass with no docstring gets its signature.
            parts.append(summary + "\n")
        parts.append("| Name | Default | Values | Meaning |\n|---|---|---|---|\n" + "".join(map(_row, group)))
    return "\n".join(parts)


def _row(declared: Declaration) -> str:
    default = "unset" if declared.default in (None, "", ()) else f"`{json.dumps(declared.default)}`".replace('"', "")
    return f"| `{declared.name}` | {default} | {_values(declared)} | {declared.meaning} |\n"


def _values(declared: Declaration) -> str:
    one = "a path" if declared.path else KIND_NAMES[declared.kind]
    if declared.choices:
        one = " or ".join(f"`{choice}`" for choice in declared.choices)
    if declared.bounds:
        one += f" from {declared.bounds[0]:g} to {declared.bounds[1]:g}"
    size = f" of {declared.length}" if declared.length else ""
    return f"a list{size}, each {one}" if declared.is_list else one


if __name__ == "__main__":
    Path(sys.argv[1]).write_text(reference(), encoding="utf-8")
