from types import SimpleNamespace

import numpy as np

from marine_perception.readings import Scan
from marine_perception.ros import pacing
from marine_perception.ros.join import DEPTH, Join


def at(stamp_ns, tag=None):
    return SimpleNamespace(stamp_ns=stamp_ns, tag=tag)


def test_a_join_matches_stamps_however_the_topics_interleave():
    join = Join(["a", "b"])
    assert [join.add("a", at(stamp)) for stamp in (1, 2)] == [None, None]
    assert [join.add("b", at(stamp)) for stamp in (1, 2)] == [{"a": at(n), "b": at(n)} for n in (1, 2)]


def test_scans_with_one_stamp_stay_apart():
    join = Join(["a", "b"])
    join.add("a", at(0, "first"))
    join.add("a", at(0, "second"))
    assert [join.add("b", at(0))["a"].tag for _ in range(2)] == ["first", "second"]


def test_a_join_forgets_a_scan_that_lost_a_message():
    join = Join(["a", "b"])
    join.add("a", at(1))
    join.add("a", at(2))
    assert join.add("b", at(2))
    assert join.add("b", at(1)) is None


def test_a_join_holds_a_bounded_number_of_scans():
    join = Join(["a", "b"])
    for stamp in range(DEPTH + 1):
        join.add("a", at(stamp))
    assert join.add("b", at(0)) is None
    assert join.add("b", at(DEPTH))


def test_a_replay_waits_for_results_but_not_for_a_scan_that_ingest_holds():
    backlog, later = pacing.Backlog(), 2 * pacing.LEAD_S
    backlog.send(0.0)
    assert backlog.admits(pacing.LEAD_S) and not backlog.admits(later)
    backlog.acknowledge(scans=0)
    assert backlog.admits(later)
    backlog.send(0.0)
    backlog.acknowledge(scans=1)
    assert not backlog.admits(later)
    backlog.answer()
    assert backlog.admits(later) and not backlog


def test_a_replay_is_bounded_even_if_all_its_messages_have_one_time():
    backlog = pacing.Backlog()
    for _ in range(pacing.MAX_OPEN_CUES):
        backlog.send(0.0)
    assert not backlog.admits(0.0)


def test_the_playhead_keeps_its_rate_and_cuts_long_silences():
    playhead = pacing.Playhead(rate=2.0)
    playhead.advance(5 * 10**9)
    assert playhead.is_due(100.0)
    playhead.advance(6 * 10**9)
    assert not playhead.is_due(100.49) and playhead.is_due(100.5)
    playhead.advance(3600 * 10**9)
    playhead.advance(0)
    assert playhead.position_s == 1 + pacing.LONGEST_PAUSE_S


def scan(stamp_ns):
    return Scan(stamp_ns, np.ones((3, 3), np.float32), received_ns=stamp_ns + 5)


def test_the_newest_live_scan_wins_and_the_loser_is_still_answered():
    gate = pacing.NewestWins()
    for _ in range(pacing.MAX_IN_FLIGHT):
        gate.entered(0.0)
    assert not gate.offer(scan(1)) and not gate.release(0.1)
    (dropped,) = gate.offer(scan(2))
    assert (dropped.stamp_ns, dropped.received_ns, len(dropped.xyz)) == (1, 6, 0) and "dropped" in dropped.fault
    gate.answered()
    assert [each.stamp_ns for each in gate.release(0.2)] == [2]


def test_a_lost_result_does_not_shut_the_gate_for_good():
    gate = pacing.NewestWins()
    for _ in range(pacing.MAX_IN_FLIGHT):
        gate.entered(0.0)
    gate.offer(scan(1))
    assert gate.release(pacing.LOST_S + 0.1)
