"""Makes the message packages importable. What no sourced workspace provides is built once, into the cache."""

import ctypes
import fcntl
import functools
import hashlib
import importlib.util
import logging
import os
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

from marine_perception.errors import SetupError
from marine_perception.outputs import vision_msgs
from marine_perception.resources import resource

PACKAGE = "marine_perception_msgs"

_DECLARATIONS = {
    "tf2_msgs": {"TFMessage": "geometry_msgs/TransformStamped[] transforms\n"},
    "velodyne_msgs": {
        "VelodynePacket": "builtin_interfaces/Time stamp\nuint8[1206] data\n",
        "VelodyneScan": "std_msgs/Header header\nVelodynePacket[] packets\n",
    },
    "vision_msgs": vision_msgs.DECLARATIONS,
}
"""Wire-compatible with the official packages, which the ROS wheels lack."""

_CLEAR_INCLUDES = """
function(clear_missing_includes)
  get_directory_property(targets IMPORTED_TARGETS)
  list(FILTER targets INCLUDE REGEX "__rosidl_generator_py$")
  set_target_properties(${targets} PROPERTIES INTERFACE_INCLUDE_DIRECTORIES "")
endfunction()
cmake_language(DEFER CALL clear_missing_includes)
"""
"""These targets of the ROS wheels name include folders that the wheels do not hold."""


@functools.cache
def load() -> None:
    """Lets this process import and use `marine_perception_msgs`, `tf2_msgs`, `velodyne_msgs` and `vision_msgs`."""
    if not importlib.util.find_spec("rclpy"):
        raise SetupError(
            "ROS 2 is not installed. Source your ROS installation or, on Linux x86-64, install marine-perception with "
            "its `ros` extra. `run` and `demo` need no ROS"
        )
    for package in (PACKAGE, *_DECLARATIONS):
        found = importlib.util.find_spec(package)
        if not (found and found.origin):  # A source folder of that name imports too, as an empty package.
            prefix = _built(package, _sources(package))
            sys.path.append(str(next(prefix.glob(f"**/*-packages/{package}")).parent))
            # rosidl opens these by bare name, which finds a library that is already loaded.
            for library in (prefix / "lib").glob("*.so"):
                ctypes.CDLL(str(library))


def _sources(package: str) -> dict[str, str]:
    """The text of each file of the package. A declaration borrows the build files of our own messages."""
    ours = resource(f"ros2_ws/src/{PACKAGE}")
    files = {
        name: (ours / name).read_text("utf-8").replace(PACKAGE, package) for name in ("CMakeLists.txt", "package.xml")
    }
    texts = _DECLARATIONS.get(package) or {path.stem: path.read_text("utf-8") for path in ours.glob("msg/*.msg")}
    return files | {f"msg/{name}.msg": text for name, text in texts.items()} | {"wheels.cmake": _CLEAR_INCLUDES}


def cache_folder(package: str, sources: dict[str, str]) -> Path:
    """A build serves only the sources, the Python and the ROS that made it."""
    rclpy = importlib.util.find_spec("rclpy")
    identity = repr((sorted(sources.items()), sys.version, rclpy and rclpy.origin))
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    return cache / "marine_perception" / f"{package}-{hashlib.sha256(identity.encode()).hexdigest()[:16]}"


def _built(package: str, sources: dict[str, str]) -> Path:
    folder = cache_folder(package, sources)
    folder.mkdir(parents=True, exist_ok=True)
    with (folder / "lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not (folder / "complete").exists():
            logging.getLogger(__name__).warning("Building %s, once, into %s", package, folder)
            _build(sources, folder / "work", folder)
            shutil.rmtree(folder / "work")
            (folder / "complete").touch()
    return folder


def _build(sources: dict[str, str], work: Path, prefix: Path) -> None:
    shutil.rmtree(work, ignore_errors=True)  # What an interrupted build left.
    (work / "msg").mkdir(parents=True)
    for name, text in sources.items():
        (work / name).write_text(text, "utf-8")
    options = {
        "CMAKE_INSTALL_PREFIX": prefix,
        "CMAKE_INSTALL_RPATH": prefix / "lib",
        "CMAKE_PROJECT_INCLUDE": work / "wheels.cmake",
        "Python3_EXECUTABLE": sys.executable,
        "BUILD_TESTING": "OFF",
    }
    log = prefix / "build.log"
    log.write_text("")
    _cmake(["-S", str(work), "-B", str(work / "build"), *(f"-D{name}={value}" for name, value in options.items())], log)
    _cmake(["--build", str(work / "build"), "--target", "install", "--parallel", str(os.cpu_count() or 1)], log)


def _cmake(arguments: list[str], log: Path) -> None:
    environment = {name: value for name, value in os.environ.items() if name != "MAKEFLAGS"}
    ours = {"PATH": sysconfig.get_path("scripts"), "AMENT_PREFIX_PATH": sys.prefix, "CMAKE_PREFIX_PATH": sys.prefix}
    for name, folder in ours.items():
        environment[name] = os.pathsep.join(filter(None, [folder, environment.get(name)]))
    cmake = shutil.which("cmake", path=environment["PATH"])
    with log.open("a") as output:
        if not cmake or subprocess.call([cmake, *arguments], env=environment, stdout=output, stderr=output):
            raise SetupError(
                f"cannot build the ROS messages, which needs CMake, make, C++ and Python's headers; see {log}"
            )
