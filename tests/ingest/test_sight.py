"""Which sectors count as seen, and which returns are rejected for what."""

import numpy as np
import pytest
from scenes import turn

from marine_perception.ingest.hull import Hull
from marine_perception.ingest.mountings import Mount
from marine_perception.ingest.rejects import MAX_POINTS, rejects
from marine_perception.ingest.sight import Sight
from marine_perception.ingest.sweep import make_sweep
from marine_perception.messages.scans import REJECTIONS
from marine_perception.readings import Scan
from marine_perception.sectors import ALL_ROUND, arcs_deg
from marine_perception.settings import Outputs, Settings


def arc(from_deg, to_deg, range_m, z_m, count=1000):
    """In the frame of a LiDAR that is 1.5 m above the water."""
    bearing = np.radians(np.linspace(from_deg, to_deg, count))
    return np.column_stack([range_m * np.cos(bearing), range_m * np.sin(bearing), np.full(count, z_m)])


def ingested(xyz, yaw_deg=0.0):
    scan, mount = Scan(0, xyz.astype(np.float32)), Mount(turn(yaw=yaw_deg), np.array([0, 0, 1.5]))
    sweep = make_sweep(scan, mount, None, Hull(None), 100.0)
    return scan, sweep, rejects(scan, sweep, 100.0, water=sweep.level_xyz[:, 2] < 0.1)


def unseen(*scans, yaw_deg=0.0, **outputs):
    """The arcs after the last of the scans."""
    sight = Sight(Settings(outputs=Outputs(**outputs)))
    return arcs_deg([sight.unseen(*ingested(xyz, yaw_deg)) for xyz in scans][-1])


SEA, BUOY_ABEAM = arc(-180, 180, 8, -1.5), arc(89, 91, 20, -1, 5)


def test_a_spinning_lidar_sees_all_round_whether_or_not_the_sea_echoes():
    assert unseen(*[SEA] * 20) == unseen(BUOY_ABEAM) == []


def test_with_no_return_beyond_the_hull_nothing_is_seen():
    assert unseen(SEA, SEA[:0]) == unseen(SEA, arc(-180, 180, 0.2, 0)) == arcs_deg(ALL_ROUND)


def test_a_forward_looking_lidar_sees_no_further_round_than_its_returns():
    assert unseen(arc(-36, 20, 30, 0, 10)) == [(37.5, 322.5)]
    assert unseen(arc(-36, 20, 30, 0, 10), yaw_deg=90) == [(127.5, 412.5)]


def test_a_view_that_is_narrowed_or_partly_covered_shows_by_the_silence_of_the_sea():
    half = arc(-92, 92, 8, -1.5)
    assert unseen(*[half] * 4) == unseen(*[SEA] * 10, *[half] * 70) == [(92.5, 267.5)]
    assert unseen(*[half] * 10, SEA) == []


def test_a_cover_that_echoes_is_noticed_at_once():
    assert unseen(*[SEA] * 10, np.vstack([arc(-92, 92, 8, -1.5), arc(93, 267, 0.2, 0)])) == [(92.5, 267.5)]


def test_a_mast_hides_what_is_behind_it_but_a_deck_does_not():
    mast, deck = arc(173, 187, 0.8, 0.1, 50), arc(-180, 180, 1.0, -0.3)
    assert unseen(np.vstack([BUOY_ABEAM, mast, deck])) == [(172.5, 187.5)]
    assert unseen(np.vstack([BUOY_ABEAM, deck])) == []


@pytest.mark.parametrize("sectors", [(170.0, -170.0), (170.0, 190.0), (-190.0, -170.0)])
def test_declared_sectors_are_never_seen(sectors):
    assert unseen(SEA, blind_sectors_deg=sectors) == [(167.5, 192.5)]


def test_rejected_returns_are_sampled_all_round_with_their_reasons():
    _, _, rows = ingested(np.vstack([SEA, BUOY_ABEAM, arc(0, 1, 1, -0.5, 3), arc(0, 1, 150, 0, 2), [[1e30, 0, 0]]]))
    by_reason = {why: rows[rows[:, 3] == code] for code, why in enumerate(REJECTIONS)}
    assert [len(by_reason[why]) for why in ("water", "hull", "range")] == [MAX_POINTS, 3, 2]
    assert np.histogram(np.arctan2(*by_reason["water"][:, :2].T), 8)[0].min() > 45
    assert by_reason["hull"][:, 2] == pytest.approx(1.0)
