"""Settings as ROS sees them: `section.field` names with plain values, checked against their declarations."""

import dataclasses
import difflib
import functools
import math
import typing
from collections.abc import Collection, Mapping
from typing import Any

from marine_perception.errors import SettingsError
from marine_perception.settings import Settings
from marine_perception.settings.link import refuse_key

FORMAT_VERSION = 1
_TRUTH = {"true": True, "yes": True, "on": True, "y": True, "false": False, "no": False, "off": False, "n": False}
KIND_NAMES = {bool: "true or false", int: "a whole number", float: "a number", str: "text"}


@dataclasses.dataclass(frozen=True)
class Declaration:
    """One field of the settings."""

    name: str
    default: Any
    kind: type
    """Of the value, or of each element of a list."""
    is_list: bool
    meaning: str
    bounds: tuple[float, float] | None = None
    choices: tuple[str, ...] = ()
    length: int | None = None
    path: bool = False

    def coerce(self, value: Any) -> Any:
        """`value` in the field's type, whether it comes typed or as text. None stands for the default."""
        if value is None:
            return self.default
        if not self.is_list:
            return self._scalar(value)
        if isinstance(value, str) and self.kind is str:
            value = [value] if value else []
        if isinstance(value, str | Mapping) or not isinstance(value, Collection):
            raise SettingsError(f"{self.name} is {value!r}; it must be a list in square brackets")
        if len(value) == 0 and self.default is None:
            return None
        if self.length is not None and len(value) != self.length:
            raise SettingsError(f"{self.name} has {len(value)} values; it must have {self.length}")
        return tuple(self._scalar(element) for element in value)

    def _scalar(self, value: Any) -> Any:
        try:
            typed = _convert(value, self.kind)
        except (ValueError, KeyError):
            raise SettingsError(f"{self.name} has {value!r} where it needs {KIND_NAMES[self.kind]}") from None
        if self.bounds and not self.bounds[0] <= typed <= self.bounds[1]:
            raise SettingsError(f"{self.name} has {value}; it must be from {self.bounds[0]:g} to {self.bounds[1]:g}")
        if not self.choices:
            return typed
        for choice in self.choices:
            if choice.lower() == typed.lower():
                return choice
        raise SettingsError(f"{self.name} is {value!r}; it must be one of {', '.join(self.choices)}")


def _convert(value: Any, kind: type) -> Any:
    if not isinstance(value, str) and isinstance(value, Collection):
        raise ValueError(value)
    text = str(value)
    if kind is str:
        return text
    if kind is bool:
        return _TRUTH[text.strip().lower()]
    number = float(text)
    if not math.isfinite(number) or (kind is int and not number.is_integer()):
        raise ValueError(value)
    return kind(number)


@functools.cache
def declarations() -> dict[str, Declaration]:
    """Every parameter, by name."""
    declared = {}
    for section, group in typing.get_type_hints(Settings).items():
        hints = typing.get_type_hints(group)
        for field in dataclasses.fields(group):
            hint = hints[field.name]
            if type(None) in typing.get_args(hint):
                hint = typing.get_args(hint)[0]
            is_list = typing.get_origin(hint) is tuple
            name, kind = f"{section}.{field.name}", typing.get_args(hint)[0] if is_list else hint
            declared[name] = Declaration(name, field.default, kind, is_list, **field.metadata)
    return declared


def suggestion(word: str, known: Collection[str]) -> str:
    """A question to append to a message, or nothing."""
    last = word.rpartition(".")[2]
    close = [name for name in known if name.endswith(f".{last}")] or difflib.get_close_matches(word, known, n=1)
    return f"; did you mean {close[0]}?" if close else ""


def checked(flat: Mapping[str, Any]) -> dict[str, Any]:
    """The values in their fields' types. `use_sim_time`, which ROS gives every node, and the version are left out."""
    values, declared = {}, declarations()
    for name, value in flat.items():
        refuse_key(name, str(value))
        if name in declared:
            values[name] = declared[name].coerce(value)
        elif name == "format_version":
            if str(value) != str(FORMAT_VERSION):
                raise SettingsError(f"format_version is {value}, and this release reads version {FORMAT_VERSION}")
        elif name != "use_sim_time":
            raise SettingsError(f"there is no parameter {name}{suggestion(name, declared)}")
    return values


def from_flat(flat: Mapping[str, Any]) -> Settings:
    """The defaults, overridden by `flat`."""
    sections: dict[str, dict[str, Any]] = {}
    for name, value in checked(flat).items():
        section, field = name.split(".")
        sections.setdefault(section, {})[field] = value
    defaults = Settings()
    changed = {name: dataclasses.replace(getattr(defaults, name), **values) for name, values in sections.items()}
    return dataclasses.replace(defaults, **changed)


def flatten(settings: Settings) -> dict[str, Any]:
    """Every value that a ROS parameter can hold: one that is unset or an empty list is left out."""
    values = {name: functools.reduce(getattr, name.split("."), settings) for name in declarations()}
    typed = checked(values)
    return {
        name: list(value) if isinstance(value, tuple) else value
        for name, value in typed.items()
        if value is not None and value != ()
    }
