import numpy as np

from marine_perception.readings import Scan
from marine_perception.ros import pacing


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


def full_gate():
    gate = pacing.NewestWins()
    for number in range(pacing.MAX_IN_FLIGHT):
        gate.entered(-1 - number, 0.0)
    return gate


def test_the_newest_live_scan_wins_and_the_loser_is_still_answered():
    gate = full_gate()
    assert not gate.offer(scan(1), 0.1) and not gate.release(0.1)
    (dropped,) = gate.offer(scan(2), 0.2)
    assert (dropped.stamp_ns, dropped.received_ns, len(dropped.xyz)) == (1, 6, 0) and "dropped" in dropped.fault
    gate.answered(-1)
    assert [each.stamp_ns for each in gate.release(0.3)] == [2]
    assert gate.answered(2) == 0.2


def test_dropped_scans_that_are_slow_to_be_answered_do_not_shut_the_gate():
    gate = pacing.NewestWins()
    for stamp_ns in range(10):
        gate.entered(stamp_ns, 0.0, blind=True)
    gate.offer(scan(10), 0.1)
    assert gate.release(0.1)


def test_a_lost_result_does_not_shut_the_gate_for_good():
    gate = full_gate()
    gate.offer(scan(1), 0.1)
    gate.answered(77)
    assert not gate.release(0.2)
    assert gate.release(pacing.LOST_S + 0.1)
