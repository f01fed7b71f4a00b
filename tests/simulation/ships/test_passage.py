import numpy as np
import pytest

pytest.importorskip("embreex")

from marine_perception.geometry import rotation
from marine_perception.readings import Scan
from marine_perception.ships.overlap import iou_bev, points_in_boxes
from marine_perception.simulation.outing import simulate
from marine_perception.simulation.scenario import Scenario
from marine_perception.simulation.ships.passage import hull_outline_m, passage
from marine_perception.simulation.water import Source
from marine_perception.weather import Weather


def last_scan(outing, vessel):
    scan = [it for name, _, it in outing.stream if name == vessel and isinstance(it, Scan)][-1]
    return scan, outing.sources[vessel, scan.stamp_ns], [line for line in outing.truth if line["vessel"] == vessel][-1]


def test_a_passages_truth_boxes_hold_their_ships_points_and_the_outline_holds_the_own_deck():
    outing = passage(1_000_002, ships=2, duration_s=3)
    (scan, source, line), rig = last_scan(outing, "ship_b"), outing.rigs[1]
    aboard = scan.xyz + rig.lidar_xyz
    level = aboard @ rotation(*np.radians([line["roll_deg"], line["pitch_deg"]])).T
    ships = [it for it in line["objects"] if it["class"] != "shore"]
    boxes = [[it["x"], it["y"], it["height"] / 2, it["length"], it["width"], it["height"], it["yaw"]] for it in ships]
    names = [body.name for body in outing.bodies]
    seen = [(index, it) for index, it in enumerate(ships) if it["returns"] >= 50]
    assert len(seen) >= 3 and "ship_a" in [it["id"] for _, it in seen] and any(it["speed"] > 2 for it in ships)
    for index, it in seen:
        assert (points_in_boxes(level[source == names.index(it["id"])], boxes, 1.5) == index).mean() > 0.6
    assert np.triu(iou_bev(boxes, boxes), 1).max() == 0
    outline, own = np.reshape(hull_outline_m(rig), (-1, 2)), aboard[source == Source.OWN_HULL, :2]
    assert len(own) and (own > outline.min(axis=0)).all() and (own < outline.max(axis=0)).all()


def test_fog_takes_the_far_returns_of_an_outing_and_leaves_the_scene_as_it_was():
    clear, foggy = (
        last_scan(simulate(Scenario(5, 3, place="harbour", vessels=("usv",), weather=weather)), "usv")
        for weather in (Weather(), Weather(visibility_m=40))
    )
    (far_clear, far_foggy) = ((np.linalg.norm(scan.xyz, axis=1) > 40).sum() for scan, _, _ in (clear, foggy))
    assert far_foggy < 0.1 * far_clear
    assert Source.FOG in foggy[1] and Source.FOG not in clear[1]
    assert [it["x"] for it in clear[2]["objects"]] == [it["x"] for it in foggy[2]["objects"]]
    assert sum(it["returns"] for it in foggy[2]["objects"]) == (foggy[1] >= 0).sum() < (clear[1] >= 0).sum()
