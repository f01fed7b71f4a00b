"""Reads presets and ROS parameter files, and writes the settings that a run used."""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml

from marine_perception.errors import SettingsError
from marine_perception.io.flat_settings import FORMAT_VERSION, checked, declarations, flatten, from_flat, suggestion
from marine_perception.resources import resource
from marine_perception.settings import Settings

__all__ = ["Parameters", "flatten", "from_flat", "load_parameters", "split_name", "write_settings"]

MAX_FILE_BYTES = 1_000_000
_MAX_DEPTH = 16
_MARKER = "ros__parameters"
_NAMED = re.compile(r"([^/=]+)=(.*)", re.DOTALL)


@dataclass(frozen=True)
class _Layer:
    origin: str
    vessel: str | None
    """None for every vessel."""
    values: Mapping[str, Any]


@dataclass(frozen=True)
class Parameters:
    """Overrides of the default settings, for every vessel or for one. Later ones win."""

    layers: tuple[_Layer, ...] = ()

    def settings(self, vessel: str) -> Settings:
        own = [layer.values for layer in self.layers if layer.vessel in (None, vessel)]
        return from_flat({name: value for values in own for name, value in values.items()})

    def live_settings(self, vessel: str) -> Settings:
        """For a vessel on its own computer. A fleet's file may name the others too, but not only them."""
        if not any(layer.vessel == vessel for layer in self.layers):
            self.check_vessels([vessel])
        return self.settings(vessel)

    def override(self, values: Mapping[str, Any], vessel: str | None = None, origin: str = "an option") -> "Parameters":
        """These parameters with `values` on top."""
        return Parameters((*self.layers, _Layer(origin, vessel, checked(values))))

    def check_vessels(self, vessels: Collection[str]) -> None:
        """Settings for a vessel that is not there are a mistake, which would leave it on the defaults unnoticed."""
        for layer in self.layers:
            if layer.vessel is not None and layer.vessel not in vessels:
                raise SettingsError(
                    f"{layer.origin} is for {layer.vessel}, which is neither a node nor one of the vessels: "
                    f"{', '.join(vessels)}. Use the key /** for every vessel, or name the input, as in NAME=BAG"
                )


def split_name(given: str | Path) -> tuple[str | None, str]:
    """The name, if any, and the rest of `name=PATH`. A path that exists is taken whole."""
    named = _NAMED.fullmatch(given) if isinstance(given, str) and not Path(given).exists() else None
    if not named:
        return None, str(given)
    if not (named[1].isascii() and named[1].isidentifier()):
        raise SettingsError(
            f"{given} is no file, and {named[1]!r} is no vessel name: as a ROS namespace, that has only letters, "
            "digits and underscores, and no digit first"
        )
    return named[1], named[2]


def load_parameters(sources: Sequence[str | Path] = ()) -> Parameters:
    """Each source is a preset's name or a file, with `vessel=` before it if it is for one vessel only."""
    layers = []
    for source in sources:
        vessel, text = split_name(source)
        path = _locate(text)
        found = sorted(_read(path), key=lambda layer: layer.vessel is not None)
        if vessel is not None:
            keyed = {layer.vessel for layer in found} - {None}
            if keyed and vessel not in keyed:
                raise SettingsError(f"{path} was given for {vessel}, but its keys name {', '.join(map(str, keyed))}")
            found = [_Layer(str(source), vessel, layer.values) for layer in found if layer.vessel in (None, vessel)]
        layers += found
    return Parameters(tuple(layers))


def write_settings(path: Path, settings: Mapping[str, Settings]) -> None:
    """A ROS parameter file with every value of every vessel, which `load_parameters` reads back."""
    document = {
        f"/{vessel}/**": {_MARKER: {"format_version": FORMAT_VERSION, **_anchored(flatten(own), Path.cwd())}}
        for vessel, own in settings.items()
    }
    path.write_text(yaml.safe_dump(document, sort_keys=False, allow_unicode=True), encoding="utf-8")


def _locate(text: str) -> Path:
    path = Path(text).expanduser()
    if path.exists() and not path.is_dir():
        return path
    presets = {preset.stem: preset for preset in resource("params").glob("*.yaml") if "." not in preset.stem}
    if text not in presets:
        raise SettingsError(f"{text} is neither a parameter file nor a preset ({', '.join(sorted(presets))})")
    return presets[text]


def _read(path: Path) -> Iterator[_Layer]:
    blocks: dict[str, dict[str, Any]] = {}
    for keys, value, line in _leaves(_parse(path)):
        try:
            node, name = _split_keys(keys)
            values = blocks.setdefault(node, {})
            if name in values:
                raise SettingsError(f"{name} is given twice")
            if value is None and name in declarations() and declarations()[name].default not in (None, "", ()):
                raise SettingsError(f"{name} has no value")
            if value is not None or not _is_heading(name):
                values |= _anchored(checked({name: value}), path.parent)
        except SettingsError as error:
            raise SettingsError(f"{path}, line {line}: {error}") from None
    for node, values in blocks.items():
        yield _Layer(f"the key {node} in {path}", _vessel_of(node, path), values)


def _is_heading(name: str) -> bool:
    """Whether `name` is a section, which stands empty when all under it is commented out."""
    return not name or any(known.startswith(f"{name}.") for known in declarations())


def _parse(path: Path) -> yaml.MappingNode:
    """Values stay text until their field's type is known, so `1e-3`, `010` and `no` mean what they seem to."""
    with path.open("rb") as file:
        data = file.read(MAX_FILE_BYTES + 1)
    if len(data) > MAX_FILE_BYTES:
        raise SettingsError(f"{path} is over the limit of {MAX_FILE_BYTES:,} bytes for a parameter file")
    data = data.replace("\N{NO-BREAK SPACE}".encode(), b" ")  # Text that is copied from a web page has them.
    try:
        depth = 0
        for event in yaml.parse(data, yaml.BaseLoader):
            depth += isinstance(event, yaml.CollectionStartEvent) - isinstance(event, yaml.CollectionEndEvent)
            if isinstance(event, yaml.AliasEvent) or depth > _MAX_DEPTH:
                raise SettingsError(f"{path} uses YAML aliases or deep nesting, which ROS parameter files cannot have")
        root = yaml.compose(data, yaml.BaseLoader)
    except yaml.reader.ReaderError as error:
        raise SettingsError(f"{path} is not UTF-8 text (at byte {error.position}); save it as UTF-8") from error
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        raise SettingsError(f"{path}, line {line} or just before: not valid YAML: {error.problem}") from error
    if not isinstance(root, yaml.MappingNode):
        raise SettingsError(f"{path} is empty or not a parameter file: it has no `name: value` lines")
    return root


def _leaves(node: yaml.MappingNode, keys: tuple[str, ...] = ()) -> Iterator[tuple[tuple[str, ...], Any, int]]:
    """Each value with the keys that lead to it, and its line."""
    for key, child in node.value:
        if isinstance(child, yaml.MappingNode):
            yield from _leaves(child, (*keys, str(key.value)))
        else:
            yield (*keys, str(key.value)), _value(child), key.start_mark.line + 1


def _value(node: yaml.Node) -> Any:
    if isinstance(node, yaml.ScalarNode):
        return None if not node.style and node.value in ("", "~", "null") else node.value
    if isinstance(node, yaml.SequenceNode):
        return ["" if (value := _value(child)) is None else value for child in node.value]
    return {str(key.value): _value(child) for key, child in node.value}


def _split_keys(keys: tuple[str, ...]) -> tuple[str, str]:
    """The node pattern and the parameter's name. A file with no ROS keys at all is for every vessel."""
    if _MARKER in keys:
        at = keys.index(_MARKER)
        return "/" + ("/".join(key.strip("/") for key in keys[:at]) or "**"), ".".join(keys[at + 1 :])
    if keys[0].startswith("/") or any(suggestion(key, [_MARKER]) for key in keys if key.startswith("ros")):
        raise SettingsError(f"parameters go, indented, under `{_MARKER}:` (with two underscores) under {keys[0]}")
    return "/**", ".".join(keys)


def _vessel_of(node: str, path: Path) -> str | None:
    """A vessel's nodes share one set of settings, so a node's name only has to be a real one."""
    *space, last = node.strip("/").split("/")
    if last not in ("*", "**"):
        from marine_perception.pipeline import STAGES

        nodes = [stage.name for stage in STAGES]
        if last not in nodes:
            if not space:
                return last
            raise SettingsError(f"{path}: the key {node} names no node; they are {', '.join(nodes)}, or ** for all")
    return "_".join(part for part in space if part not in ("*", "**")) or None


def _anchored(values: Mapping[str, Any], folder: Path) -> dict[str, Any]:
    """`values` with each relative path made absolute from `folder`."""

    def anchor(value: Any) -> Any:
        if isinstance(value, str):
            return value and str((folder / Path(value).expanduser()).resolve())
        return value and type(value)(anchor(each) for each in value)

    return {name: anchor(value) if declarations()[name].path else value for name, value in values.items()}
