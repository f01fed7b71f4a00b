import dataclasses
import re
from dataclasses import dataclass
from typing import Annotated

import numpy as np
import pytest

import marine_perception
from marine_perception import messages
from marine_perception.arrays import Array, Labels, Layout, Points
from marine_perception.pipeline import STAGES, TOPICS
from marine_perception.resources import resource
from marine_perception.ros import interfaces, schema


@dataclass(frozen=True, eq=False)
class RichCloud(messages.Cloud):
    normal: Points
    kept: Annotated[Array, Layout(np.bool_, (-1,))]
    ring: Labels | None


def sample(cls, rng, size, full):
    """An instance made from the annotations alone, with NumPy scalars where the stages might leave them."""

    def one(kind):
        if isinstance(kind, Layout):
            return rng.uniform(0, 100, [size if n < 0 else n for n in kind.shape]).astype(kind.dtype)
        if dataclasses.is_dataclass(kind):
            return sample(kind, rng, size, full)
        scalars = {int: rng.integers(2**60), float: np.float32(rng.normal()), bool: np.bool_(full)}
        return {**scalars, str: "båt" * size, bytes: rng.bytes(size)}[kind]

    def value(field):
        if field.optional and not full:
            return None
        return tuple(one(field.kind) for _ in range(size)) if field.repeated else one(field.kind)

    return cls(**{field.name: value(field) for field in schema.fields_of(cls)})


def assert_same(got, expected):
    if dataclasses.is_dataclass(expected):
        assert type(got) is type(expected)
        for field in dataclasses.fields(expected):
            assert_same(getattr(got, field.name), getattr(expected, field.name))
    elif isinstance(expected, tuple):
        assert isinstance(got, tuple)
        for pair in zip(got, expected, strict=True):
            assert_same(*pair)
    elif isinstance(expected, np.ndarray):
        np.testing.assert_array_equal(got, expected, strict=True)
        assert got.flags.writeable and got.flags.c_contiguous, "Numba would compile another kernel for it"
    else:
        assert got == expected


CLASSES = sorted({*schema.message_classes(), *TOPICS.values(), RichCloud}, key=lambda cls: cls.__name__)


@pytest.mark.parametrize("cls", CLASSES)
def test_every_message_survives_real_serialisation(ros, cls):
    from rclpy.serialization import deserialize_message, serialize_message

    from marine_perception.ros.convert import from_ros, ros_type, to_ros

    rng = np.random.default_rng(0)
    for size, full in [(0, False), (0, True), (1, True), (3, True), (3, False)]:
        message = sample(cls, rng, size, full)
        received = deserialize_message(serialize_message(to_ros(message, "usv/level")), ros_type(cls))
        assert_same(from_ros(cls, received), message)
        if hasattr(message, "stamp_ns"):
            assert received.header.frame_id == "usv/level"


def test_a_cloud_is_an_ordinary_point_cloud(ros):
    from marine_perception.ingest.clouds import decode_cloud
    from marine_perception.ros.convert import to_ros

    cloud = sample(messages.Cloud, np.random.default_rng(1), 50, True)
    np.testing.assert_array_equal(decode_cloud(to_ros(cloud)).xyz, cloud.xyz)


def test_the_msg_files_are_current():
    folder = resource(f"ros2_ws/src/{interfaces.PACKAGE}/msg")
    committed = {path.name: path.read_text("utf-8") for path in folder.glob("*.msg")}
    assert committed == schema.definitions(), "run `make messages`"


def test_a_definition_carries_its_docstrings():
    assert "# Radians anticlockwise from east.\nfloat64 yaw\n" in schema.definition(messages.Pose)


@pytest.mark.parametrize("hint", [dict[str, int], tuple[Points, ...], int | str])
def test_a_type_that_ros_cannot_hold_is_named(hint):
    with pytest.raises(TypeError, match=r"Odd\.thing"):
        schema.fields_of(dataclasses.make_dataclass("Odd", [("thing", hint)]))


def test_changed_sources_get_a_build_of_their_own():
    old, same, new = (interfaces.cache_folder("msgs", {"A.msg": text}) for text in ("int64 a", "int64 a", "int64 b"))
    assert old == same != new


@pytest.mark.parametrize("package", ["marine_perception", interfaces.PACKAGE])
def test_the_colcon_packages_have_our_version(package):
    manifest = resource(f"ros2_ws/src/{package}/package.xml").read_text()
    assert f"<version>{marine_perception.__version__}</version>" in manifest


def test_colcon_installs_an_executable_for_each_stage():
    cmake = resource("ros2_ws/src/marine_perception/CMakeLists.txt").read_text()
    assert re.findall(r"set\(STAGES (.*)\)", cmake) == [" ".join(stage.name for stage in STAGES)]
