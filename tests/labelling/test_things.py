from array import array
from collections import Counter

from marine_perception.labelling.following import Track
from marine_perception.labelling.scans import EARTH
from marine_perception.labelling.things import propose


def track(vessel, x, times, speed=0.0, length=0.6, reports=20):
    rows = array("d", [value for t in times for value in (t, x + speed * t, 0, 0, length, 0.6, speed)])
    return Track(vessel, EARTH, rows, Counter(unknown=reports), reports, 1.0)


def groups(*tracks):
    return sorted(thing.tracks for thing in propose(dict(enumerate(tracks, 1)), 1.0))


def test_two_vessels_tracks_of_one_thing_are_named_once():
    assert groups(track(0, 0, range(9), 2), track(1, 0.4, range(3, 12), 2), track(1, 3, range(9), 2)) == [(1, 2), (3,)]


def test_a_thing_at_rest_is_known_again_but_not_what_passes_there():
    assert groups(track(0, 5, range(5)), track(0, 5.3, range(60, 65)), track(0, -7, range(10, 15), 1)) == [(1, 2), (3,)]


def test_neighbours_and_things_of_other_sizes_stay_apart():
    assert groups(track(0, 0, range(9)), track(0, 0.7, range(9)), track(1, 0, range(9), length=6)) == [(1,), (2,), (3,)]


def test_a_flicker_is_not_proposed():
    assert groups(track(0, 0, range(9)), track(0, 9, [0], reports=2)) == [(1,)]
