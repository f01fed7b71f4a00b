import numpy as np
import pytest

pytest.importorskip("embreex")

from marine_perception.errors import SettingsError
from marine_perception.ships.overlap import iou_bev, points_in_boxes
from marine_perception.simulation.ships import TEST_SEEDS, VALIDATION_SEEDS, VIEWS, scans, ship_scan
from marine_perception.simulation.ships.designs import HELD_OUT
from marine_perception.simulation.ships.scene import Scene

PINNED = {"ship": (245, 183323.8, 215614, 409942), "usv": (114, 12476.76, 72316, 207150)}
"""Over every twentieth test scene: the boxes, the sum of their numbers' magnitudes, their returns, and all points."""
HELD_OUT_NAMES = {
    "cargo_ship": "forward-bridge feeder, inland container ship, timber carrier, inverted-bow geared carrier, "
    "spherical-tank gas carrier, midship-house tanker",
    "engineering_ship": "pile driver, backhoe dredger, cable layer, salvage tug",
    "tour_boat": "dinner boat, wave-piercing ferry, sun-deck catamaran, lake steamer",
    "speedboat": "axe-bow chaser, racing catamaran, sport fisher, hardtop tender",
    "boat": "axe-bow chaser, racing catamaran, sport fisher, hardtop tender, creel boat, punt, motor sailer",
}


@pytest.mark.parametrize("view", VIEWS)
def test_the_test_scenes_are_those_fixed_before_training(view):
    """If this fails, the published scores are of other scenes. Rays that graze an edge may differ between CPUs."""
    assert {"ship": range(1_000_000, 1_000_400), "usv": range(1_100_000, 1_100_400)} == TEST_SEEDS
    assert {kind: ", ".join(design.name for design in HELD_OUT[kind]) for kind in HELD_OUT_NAMES} == HELD_OUT_NAMES
    sample = [ship_scan(seed, view) for seed in TEST_SEEDS[view][::20]]
    sums = np.sum([(len(it.kinds), np.abs(it.boxes).sum(), it.returns.sum(), len(it.xyz)) for it in sample], axis=0)
    assert sums[:2] == pytest.approx(PINNED[view][:2], rel=1e-4)
    assert sums[2:] == pytest.approx(PINNED[view][2:], rel=5e-3)


@pytest.mark.parametrize("view", VIEWS)
@pytest.mark.parametrize("seed", [0, 999_999, 1_000_000, 5_000_000])
def test_the_seed_alone_decides_the_designs(monkeypatch, view, seed):
    placed = []
    monkeypatch.setattr(scans, "Scene", lambda these: placed.extend(these) or Scene(these))
    for nearby in range(3):
        ship_scan(seed + nearby * (1 if seed % 2 == 0 else -1), view)
    held = {design.name for designs in HELD_OUT.values() for design in designs}
    assert {it.model.design in held for it in placed if it.model.kind != "shore"} == {seed >= 1_000_000}


@pytest.mark.parametrize(("view", "small"), [("ship", "speedboat"), ("usv", "boat")])
def test_boxes_lie_apart_on_the_water_and_hold_their_returns(view, small):
    sample = [ship_scan(seed, view) for seed in VALIDATION_SEEDS[:20]]
    assert {kind for scan in sample for kind in scan.kinds} == {"cargo_ship", "engineering_ship", "tour_boat", small}
    assert any(not scan.kinds and len(scan.xyz) > 500 for scan in sample) == (view == "usv")
    shares = []
    for scan in sample:
        assert (
            scan.xyz.dtype == scan.boxes.dtype == np.float32 and 0 <= scan.intensity.min() < scan.intensity.max() <= 1
        )
        assert np.triu(iou_bev(scan.boxes, scan.boxes), 1).max(initial=0) == 0
        slope = np.abs(scan.boxes[:, 2] - scan.boxes[:, 5] / 2) / (100 + np.hypot(*scan.boxes[:, :2].T))
        assert slope.max(initial=0) < 0.01
        inside = np.bincount(points_in_boxes(scan.xyz, scan.boxes, 0.3) + 1, minlength=len(scan.boxes) + 1)[1:]
        shares += (inside / np.maximum(scan.returns, 1))[scan.within("easy")].tolist()
    assert min(shares) > 0.4 and np.median(shares) == pytest.approx(1, abs=0.03)


def test_only_training_scans_hold_other_viewpoints(monkeypatch):
    fused, with_partner = {}, scans._with_partner

    def watched(scan, *rest):
        fused[seed] = both = with_partner(scan, *rest)
        assert (both.returns >= scan.returns).all() and (both.occlusion <= scan.occlusion).all()
        assert np.array_equal(both.xyz[: len(scan.xyz)], scan.xyz)
        return both

    monkeypatch.setattr(scans, "_with_partner", watched)
    for seed in (*range(24), *VALIDATION_SEEDS[:12], *TEST_SEEDS["usv"][:12]):
        ship_scan(seed, "usv")
    assert 3 <= len(fused) <= 10 and max(fused) < 24


def test_a_seed_gives_the_same_scan_again_and_an_unknown_view_is_named():
    assert np.array_equal(ship_scan(3).xyz, ship_scan(3).xyz)
    with pytest.raises(SettingsError, match="'drone'"):
        ship_scan(3, "drone")
