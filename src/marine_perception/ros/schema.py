"""The ROS form of each message dataclass, read from its annotations. Running this module rewrites the .msg files."""

import ast
import dataclasses
import functools
import inspect
import itertools
import math
import textwrap
import types
import typing
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from marine_perception import messages
from marine_perception.arrays import Layout
from marine_perception.resources import resource
from marine_perception.ros import signals
from marine_perception.ros.interfaces import PACKAGE

STAMP = "stamp_ns"
SCALARS = {bool: "bool", int: "int64", float: "float64", str: "string", bytes: "uint8[]"}


@dataclass(frozen=True)
class Field:
    name: str
    kind: Any
    """One of SCALARS, a Layout or a dataclass."""
    repeated: bool
    optional: bool
    """In ROS a flag `has_<name>` goes with it."""


@functools.cache
def fields_of(cls: type) -> tuple[Field, ...]:
    hints = typing.get_type_hints(cls, include_extras=True)
    return tuple(_field(cls, field.name, hints[field.name]) for field in dataclasses.fields(cls))


def _field(cls: type, name: str, hint: Any) -> Field:
    options = typing.get_args(hint)
    optional = typing.get_origin(hint) in (typing.Union, types.UnionType) and options[1:] == (type(None),)
    hint = options[0] if optional else hint
    repeated = typing.get_origin(hint) is tuple and typing.get_args(hint)[1:] == (...,)
    hint = typing.get_args(hint)[0] if repeated else hint
    kind = hint.__metadata__[0] if typing.get_origin(hint) is typing.Annotated else hint
    is_sequence = isinstance(kind, Layout) or kind is bytes
    if not (is_sequence or kind in SCALARS or dataclasses.is_dataclass(kind)) or (repeated and is_sequence):
        raise TypeError(f"{cls.__name__}.{name}: ROS has no field for this type")
    return Field(name, kind, repeated, optional)


def is_cloud(cls: type) -> bool:
    """Whether it travels as a PointCloud2."""
    return issubclass(cls, messages.Cloud)


def message_classes() -> list[type]:
    """The dataclasses that have a .msg file of their own."""
    parts = [module for _, module in inspect.getmembers(messages, inspect.ismodule)]
    found = {cls: None for module in (*parts, signals) for _, cls in inspect.getmembers(module, inspect.isclass)}
    return [cls for cls in found if dataclasses.is_dataclass(cls) and not is_cloud(cls)]


def definition(cls: type) -> str:
    """The text of the class's .msg file."""
    notes = _notes(cls)
    lines = [
        *_comment(notes.get("", "")),
        f"# `make messages` writes this file from {cls.__module__}.{cls.__name__}.",
        "",
    ]
    for field in fields_of(cls):
        lines += [*_comment(notes.get(field.name, "")), *_declaration(field)]
    return "\n".join(lines) + "\n"


def _declaration(field: Field) -> Iterator[str]:
    if field.name == STAMP:
        yield "std_msgs/Header header  # The scan's stamp, and the vessel's level frame."
        return
    if isinstance(field.kind, Layout):
        shape = field.kind.shape
        element = np.dtype(field.kind.dtype).name
        rows = f"  # {' x '.join('N' if n < 0 else str(n) for n in shape)}, row by row." if len(shape) > 1 else ""
        yield f"{element}[{'' if -1 in shape else math.prod(shape)}] {field.name}{rows}"
    else:
        name = "sensor_msgs/PointCloud2" if is_cloud(field.kind) else field.kind.__name__
        yield f"{SCALARS.get(field.kind, name)}{'[]' * field.repeated} {field.name}"
    if field.optional:
        yield f"bool has_{field.name}"


def _notes(cls: type) -> dict[str, str]:
    """The class's docstring under "", and each attribute's under its name."""
    tree = typing.cast(ast.ClassDef, ast.parse(inspect.getsource(cls)).body[0])
    notes = {"": ast.get_docstring(tree) or ""}
    for first, second in itertools.pairwise(tree.body):
        if isinstance(first, ast.AnnAssign) and isinstance(second, ast.Expr):
            notes[ast.unparse(first.target)] = ast.literal_eval(second.value)
    return notes


def _comment(text: str) -> list[str]:
    # rosidl copies comments into IDL strings and C comments, and reads square brackets as a unit.
    plain = " ".join(text.split()).translate(str.maketrans("[]", "()", "\\")).replace("*/", "* /")
    return textwrap.wrap(plain, 118, initial_indent="# ", subsequent_indent="# ")


def definitions() -> dict[str, str]:
    """The text of every .msg file, by its name."""
    return {f"{cls.__name__}.msg": definition(cls) for cls in message_classes()}


def write_definitions(folder: Path) -> None:
    current = definitions()
    for old in folder.glob("*.msg"):
        old.unlink()
    for name, text in current.items():
        (folder / name).write_text(text, encoding="utf-8")


if __name__ == "__main__":
    write_definitions(resource(f"ros2_ws/src/{PACKAGE}/msg"))
