from pathlib import Path

import pytest

from marine_perception.errors import SettingsError
from marine_perception.io.flat_settings import declarations
from marine_perception.io.parameter_reference import COMMAND, reference
from marine_perception.io.parameters import flatten, from_flat, load_parameters, write_settings
from marine_perception.resources import resource
from marine_perception.settings import Settings


@pytest.fixture
def file(tmp_path):
    def write(text, name="p.yaml", encoding="utf-8"):
        (tmp_path / name).write_bytes(text.encode(encoding))
        return tmp_path / name

    return write


def block(body, key="/**"):
    return f"{key}:\n  ros__parameters:\n    {body}\n"


def ranges(parameters):
    return [parameters.settings(vessel).lidar.max_range_m for vessel in "ab"]


def test_shipped_files_load():
    assert load_parameters(["paper"]).settings("a").perception.method == "paper"
    assert load_parameters([resource("params/vessel.example.yaml")]).settings("a").mounting.lidar_rpy_deg == (0, 0, 180)
    with pytest.raises(SettingsError, match=r"preset \(.*paper"):
        load_parameters(["papr"])


@pytest.mark.parametrize(
    "text",
    [
        block("lidar.max_range_m: 50"),
        block("lidar: {max_range_m: 5e1}"),
        block("lidar.max_range_m: '050'\n    use_sim_time: true\n    mounting:"),
        "\ufeff" + block("lidar:\n      max_range_m: 50.0  # \u00b0").replace("\n", "\r\n"),
        block("lidar.max_range_m: 50", "/**/ingest"),
        "lidar:\n  max_range_m: 50\n",
        block("lidar.max_range_m: 5000e-02").replace(" ", "\N{NO-BREAK SPACE}"),
    ],
)
def test_spellings_of_one_value(file, text):
    assert repr(ranges(load_parameters([file(text)]))) == "[50.0, 50.0]"


@pytest.mark.parametrize("text", [block("# nothing"), block("navigation.imu_world: ENU")])
def test_files_that_change_nothing(file, text):
    assert load_parameters([file(text, encoding="utf-16")]).settings("a") == Settings()


@pytest.mark.parametrize("key", ["/a/**", "a/*", "/a/ingest", "/a"])
def test_a_vessels_key_beats_the_wildcard(file, key):
    parameters = load_parameters([file(block("lidar.max_range_m: 20", key) + block("lidar.max_range_m: 50"))])
    assert ranges(parameters) == [20, 50]
    with pytest.raises(SettingsError, match="vessels: alpha"):
        parameters.check_vessels(["alpha"])


def test_later_files_win_and_a_name_narrows_one(file):
    first, second = file(block("lidar.max_range_m: 20")), file(block("lidar.max_range_m: 50"), "q.yaml")
    assert ranges(load_parameters([first, second])) == [50, 50]
    assert ranges(load_parameters([first, f"b={second}"])) == [20, 50]
    with pytest.raises(SettingsError, match="its keys name a"):
        load_parameters([f"b={file(block('lidar.max_range_m: 20', '/a/**'))}"])


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (block("lidar.max_rang_m: 50"), r"line 3: .*did you mean lidar\.max_range_m"),
        (block("max_range_m: 50"), r"did you mean lidar\.max_range_m"),
        (block("lidar.max_range_m: 50\n    lidar: {max_range_m: 60}"), "line 4: .*twice"),
        (block("lidar.max_range_m: 0"), "from 1 to 5000"),
        (block("lidar.max_range_m: 1,5"), "needs a number"),
        (block("lidar.max_range_m: nan"), "needs a number"),
        (block("lidar.max_range_m: [5]"), "needs a number"),
        (block("lidar.max_range_m:"), "no value"),
        (block("navigation.accept_unknown_fix: maybe"), "true or false"),
        (block("navigation.imu_world: nwu"), "enu, ned"),
        (block("mounting.lidar_xyz_m: [1, 2]"), "must have 3"),
        (block("mounting.lidar_xyz_m: 1 2 3"), "square brackets"),
        (block("format_version: 2"), "reads version 1"),
        (block("lidar.max_range_m: 50", "/**/ingset"), "names no node"),
        (block("lidar.max_range_m: 50").replace("__", "_"), "two underscores"),
        (block("lidar: [unclosed"), "not valid YAML"),
        ("a: &a [*a]", "aliases"),
        pytest.param("[" * 5000, "nesting", id="deep"),
        pytest.param("#" * 1_000_001, "limit", id="large"),
        ("", "is empty"),
        ("just words", "not a parameter file"),
    ],
)
def test_mistakes_are_named(file, text, cause):
    with pytest.raises(SettingsError, match=cause):
        load_parameters([file(text)])


def test_paths_are_relative_to_their_file(file, tmp_path):
    partner = load_parameters([file(block("partner: {templates: [b.json], model: ''}"))]).settings("a").partner
    assert (partner.templates, partner.model) == ((str(tmp_path.resolve() / "b.json"),), "")


def test_flat_and_written_settings_read_back(tmp_path):
    odd = {"topics.lidar": "no", "topics.imu": "null", "navigation.declination_deg": 1e-5}
    settings = {"a": from_flat({**odd, "mounting.lidar_xyz_m": [1, 2.5, "3"]}), "b": Settings()}
    assert settings["a"].mounting.lidar_xyz_m == (1, 2.5, 3)
    write_settings(tmp_path / "settings.yaml", settings)
    parameters = load_parameters([tmp_path / "settings.yaml"])
    for vessel, own in settings.items():
        assert parameters.settings(vessel) == from_flat(flatten(own)) == own


def test_every_default_is_within_its_own_limits():
    assert all(each.coerce(each.default) == each.default for each in declarations().values())


def test_the_reference_page_is_current():
    page = Path(__file__).parents[2] / "docs/parameters.md"
    assert page.read_text(encoding="utf-8") == reference(), f"run: {COMMAND}"


def test_too_many_peers_are_refused(file):
    peers = ", ".join(f"127.0.0.{number}" for number in range(2, 35))
    with pytest.raises(SettingsError, match="33 addresses; the limit is 32"):
        load_parameters([file(block(f"link.peers: [{peers}]"))]).settings("a")
