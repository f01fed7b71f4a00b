import numpy as np
import pytest

pytest.importorskip("embreex")

from marine_perception.errors import InputError
from marine_perception.evaluation.truth_file import read_truth
from marine_perception.io.recording import open_recording
from marine_perception.readings import Fix, ImuSample, Scan
from marine_perception.simulation.bags import save
from marine_perception.simulation.outing import simulate
from marine_perception.simulation.scenario import Scenario


@pytest.fixture(scope="module")
def outing():
    return simulate(Scenario(5, duration_s=3.0, lidars=("VLP-16", "OS1-32"), objects=8))


def inputs(bags):
    return [str(bag) if len(bags) == 1 else f"{bag.name}={bag}" for bag in bags]


def last(stream, vessel, kind):
    return [reading for name, _, reading in stream if name == vessel and isinstance(reading, kind)][-1]


def sorted_points(scan):
    table = np.column_stack([scan.xyz, scan.intensity, scan.time_s])
    return table[np.lexsort(scan.xyz.T)]


@pytest.mark.parametrize("layout", ["tidy", "organised", "separate"])
def test_every_layout_reads_back_as_it_was_simulated(outing, tmp_path, layout):
    with open_recording(inputs(save(outing, tmp_path, layout))) as recording:
        stream = list(recording.readings())
    scans = {(vessel, reading.stamp_ns) for vessel, _, reading in stream if isinstance(reading, Scan)}
    assert scans == {(line["vessel"], line["stamp_ns"]) for line in read_truth(tmp_path / "truth.jsonl")}
    for vessel in outing.scenario.vessels:
        scan, imu, fix = (
            [last(each, vessel, kind) for each in (stream, outing.stream)] for kind in (Scan, ImuSample, Fix)
        )
        np.testing.assert_allclose(*map(sorted_points, scan), atol=1e-6)
        for field in ("quat_xyzw", "angular_velocity", "acceleration", "attitude_sigma"):
            np.testing.assert_allclose(*(getattr(sample, field) for sample in imu))
        np.testing.assert_allclose(*((it.latitude, it.longitude, it.sigma_m) for it in fix), rtol=1e-12)


def test_an_organised_vlp16_cloud_has_a_point_for_every_ray(outing, tmp_path):
    with open_recording(inputs(save(outing, tmp_path, "organised"))) as recording:
        sizes = {len(m.cdr) // 1000 for m in recording.messages() if (m.vessel, m.role) == ("usv_a", "lidar")}
    assert sizes == {16 * 1800 * 22 // 1000}


def test_nothing_is_overwritten(outing, tmp_path):
    (tmp_path / "truth.jsonl").write_text("mine")
    with pytest.raises(InputError, match="exists"):
        save(outing, tmp_path)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]
