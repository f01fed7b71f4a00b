import numpy as np
import pytest
from made_frames import obstacle

from marine_perception.messages import BuoyCloud
from marine_perception.tracking.buoy_class import BuoyClasses

SPHERE, CYLINDER, OTHER = (0.95, 0.03), (0.03, 0.95), (0.0, 0.0)


def cloud(probabilities, solid=1.0):
    sphere, cylinder = np.float32(probabilities).reshape(-1, 2).T
    count = len(sphere)
    return BuoyCloud(0, np.zeros((count, 3)), np.broadcast_to(solid, count), np.zeros(count), sphere, cylinder)


def kinds(scans, **changes):
    """The class of track 7 after each scan."""
    classes, found = BuoyClasses(), []
    for number, probabilities in enumerate(scans):
        classes.weigh(np.array([7, 8]), cloud([probabilities, CYLINDER]), number / 10)
        found.append(classes.named([obstacle(**{"length": 0.6, **changes})])[0].kind)
    return found


def test_a_class_waits_for_several_scans():
    assert kinds([SPHERE] * 5) == ["unknown"] * 3 + ["sphere_buoy"] * 2


def test_a_buoy_of_doubtful_kind_stays_unknown():
    assert set(kinds([(0.45, 0.45)] * 30)) == {"unknown"}


def test_a_few_wrong_scans_change_nothing_and_many_do():
    found = kinds([SPHERE] * 40 + [CYLINDER] * 30)
    assert (found[44], found[-1]) == ("sphere_buoy", "cylinder_buoy")


def test_far_off_more_evidence_is_needed():
    assert [kinds([(0.7, 0.1)] * 9, x=x)[-1] for x in (20.0, 50.0)] == ["sphere_buoy", "unknown"]


@pytest.mark.parametrize(
    "changes", [{"length": 6.0}, {"moving": True, "velocity": np.array([2.0, 0])}, {"kind": "usv"}, {"id": 9}]
)
def test_what_is_long_under_way_named_or_unseen_is_no_buoy(changes):
    assert kinds([SPHERE] * 9, **changes)[-1] == changes.get("kind", "unknown")


def test_foam_on_a_track_does_not_outvote_its_buoy():
    classes = BuoyClasses()
    for number in range(6):
        classes.weigh(np.full(6, 7), cloud([SPHERE] + [OTHER] * 5, np.array([1.0] + [0.2] * 5)), number / 10)
    assert classes.named([obstacle()])[0].kind == "sphere_buoy"


def test_evidence_outlasts_a_gap_but_not_its_track():
    classes, found = BuoyClasses(), {}
    for time_s in range(100):
        seen = time_s < 6
        classes.weigh(np.full(int(seen), 7), cloud([SPHERE] * seen), time_s)
        found[time_s] = classes.named([obstacle()])[0].kind
    assert (found[30], found[99]) == ("sphere_buoy", "unknown")
