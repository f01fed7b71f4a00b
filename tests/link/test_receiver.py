"""The door: who gets in with a fleet key, and what is counted when they do not."""

import random
from dataclasses import asdict

import pytest
from packets import KEY, REPORT

from marine_perception.link import codec
from marine_perception.link.envelope import Envelope, seal, tagged
from marine_perception.link.receiver import Listener, Receiver
from marine_perception.link.vitals import ON_AIR, LinkVitals
from marine_perception.messages import LinkStatus
from marine_perception.messages.health import ERROR, OK, WARN
from marine_perception.placing import MAX_PARTNERS

SECOND, STEP = 10**9, 10**8
NOW = 1_790_000_000 * SECOND


class Boat:
    """A receiver that sends one packet for each tenth of a second."""

    def __init__(self, name, clock_ns=NOW, key=KEY):
        self.name, self.key, self.clock_ns = name, key, clock_ns
        self.door, self.sent = Receiver(name, key), []
        self.door.advance(clock_ns)

    def scan(self):
        self.clock_ns += STEP
        self.door.advance(self.clock_ns, len(self.sent))
        body = codec.encode(codec.Body("ok", "", self.door.echoes(), REPORT), REPORT.time_ns)
        self.sent.append(seal(Envelope(self.name, self.door.boot, len(self.sent), self.clock_ns, body), self.key))
        return self.sent[-1]

    def restarted(self, clock_ns=None):
        return Boat(self.name, self.clock_ns if clock_ns is None else clock_ns, self.key)


def talk(a, b, seconds=1.0, up=True, down=True):
    """What `a` has accepted from `b`, scan by scan."""
    heard = []
    for _ in range(round(seconds * 10)):
        packet = a.scan()
        up and b.door.receive(packet)
        packet = b.scan()
        heard.append(a.door.receive(packet) if down else None)
    return heard


def drops(door):
    return {cause: count for cause, count in asdict(door.dropped()).items() if count}


def accepted(door, packets):
    return sum(door.receive(packet) is not None for packet in packets)


@pytest.fixture(params=[0, 37, -86_400, -1_790_000_000], ids="clock {} s off".format)
def pair(request):
    a, b = Boat("alpha"), Boat("bravo", NOW + request.param * SECOND)
    assert all(talk(a, b)[1:])
    return a, b


def test_a_partners_times_arrive_on_our_clock(pair):
    a, b = pair
    assert abs(talk(a, b)[-1].time_ns - a.clock_ns) <= STEP
    (state,) = a.door.partners()
    assert state.clock_offset_s == pytest.approx((a.clock_ns - b.clock_ns) / SECOND, abs=0.1)
    assert (state.vessel, state.loss, state.age_s) == ("bravo", 0, 0)
    assert state.rate_kbps == pytest.approx(len(b.sent[-1]) * 0.08, rel=0.02)


def test_repeats_are_dropped_and_counted(pair):
    a, b = pair
    assert accepted(a.door, b.sent) == 0
    assert drops(a.door) == {"replayed": len(b.sent)}


def test_reordered_packets_each_count_once(pair):
    a, b = pair
    packets = [b.scan() for _ in range(20)] * 2
    random.Random(0).shuffle(packets)
    assert accepted(a.door, packets) == 20
    assert a.door.partners()[0].loss == 0


def test_loss_is_measured(pair):
    a, b = pair
    for n in range(300):
        talk(a, b, 0.1, down=n % 4 != 0)
    assert a.door.partners()[0].loss == 0.25


@pytest.mark.parametrize("set_back", [False, True], ids=["clock runs on", "clock set back to the recording"])
def test_a_recording_does_not_fool_a_receiver_that_has_restarted(pair, set_back):
    a, b = pair
    again = a.restarted(NOW if set_back else None)
    for packet in b.sent:
        again.scan()
        assert again.door.receive(packet) is None
    assert drops(again.door) == {"unproven": len(b.sent)} and again.door.partners() == ()
    recorded = list(b.sent)
    talk(again, b, 6.0)
    assert accepted(again.door, recorded) == 0 and all(talk(again, b))


def test_a_recording_of_a_partners_earlier_run_does_not_displace_it(pair):
    a, b = pair
    straggler, again = b.scan(), b.restarted(0)
    assert all(talk(a, again)[1:])
    for packet in [straggler, *b.sent]:
        assert a.door.receive(packet) is None and all(talk(a, again, 0.1))
    talk(a, again, 90.0, down=False)
    assert a.door.partners() == () and accepted(a.door, b.sent + again.sent[:-100]) == 0


def test_packets_held_back_during_an_outage_are_too_late(pair):
    a, b = pair
    talk(a, b, 30.0, down=False)
    assert accepted(a.door, b.sent[:-60]) == 0
    assert all(talk(a, b, 0.1)), "the first packet after the outage is taken"


def test_a_partner_that_no_longer_hears_us_is_still_heard(pair):
    assert all(talk(*pair, 30.0, up=False))


@pytest.mark.parametrize("step_s", [3600, -3600])
@pytest.mark.parametrize("whose", [0, 1], ids=["ours", "theirs"])
def test_a_clock_that_is_set_heals(pair, whose, step_s):
    pair[whose].clock_ns += step_s * SECOND
    heard = talk(*pair, 4.0)
    assert all(heard[2:]) and abs(heard[-1].time_ns - pair[0].clock_ns) <= STEP


@pytest.mark.parametrize("key", [b"", bytes(32)], ids=["none", "another"])
def test_the_wrong_key_gets_nothing_in(key):
    a, b = Boat("alpha"), Boat("bravo", key=key)
    assert not any(talk(a, b))
    assert drops(a.door) == drops(b.door) == {"tag": 10} and a.door.echoes() == ()


def test_another_version_is_named_only_if_it_has_the_key():
    a = Boat("alpha")
    assert accepted(a.door, [tagged(b"\x03\x05bravo...", KEY), tagged(b"\x03\x05delta...", b""), b"\x01" * 200]) == 0
    assert drops(a.door) == {"version": 3}
    assert [(each.vessel, each.version) for each in a.door.partners()] == [("bravo", 3)]


def test_a_namesake_and_ones_own_packets_are_dropped():
    a, twin = Boat("alpha"), Boat("alpha")
    assert not any(talk(a, twin)) and accepted(a.door, a.sent) == 0
    assert drops(a.door) == {"same_name": 10, "replayed": 10}


def test_a_full_fleet_has_room_again_when_one_leaves():
    a, others = Boat("alpha"), [Boat(f"boat{n}") for n in range(MAX_PARTNERS + 1)]
    assert [bool(talk(a, each, 0.2)[-1]) for each in others] == [True] * MAX_PARTNERS + [False]
    assert drops(a.door)["crowded"] and talk(a, others[-1], 3.0)[-1]


def test_a_flood_of_old_runs_does_not_make_a_partner_forgotten(pair):
    a, b = pair
    assert accepted(a.door, [Boat("bravo").scan() for _ in range(600)]) == accepted(a.door, b.sent) == 0
    assert all(talk(a, b)) and len(a.sent[-1]) <= 1200


def test_a_station_takes_each_packet_once_and_prefers_the_latest_run():
    station, old, now = Listener(KEY), Boat("alpha", NOW - 600 * SECOND), Boat("alpha")
    station.advance(NOW)
    assert accepted(station, [now.scan(), now.scan(), *now.sent, old.scan(), Boat("bravo", key=b"").scan()]) == 2
    assert drops(station) == {"replayed": 3, "tag": 1}
    assert accepted(station, [now.restarted().scan()]) == 1


def test_the_diagnostics_name_what_is_wrong_while_it_lasts():
    a, b, vitals = Boat("alpha"), Boat("bravo"), LinkVitals()

    def verdicts():
        status = LinkStatus(0, 0, a.door.dropped(), a.door.partners(), ON_AIR)
        return {each.name: (each.level, each.message) for each in vitals.judge(status, (a.clock_ns - NOW) / SECOND)}

    assert verdicts() == {"link": (WARN, "no partner is heard")}
    a.door.receive(b.scan())
    talk(a, b)
    assert drops(a.door) == {"unproven": 1} and verdicts() == {"link": (OK, "ok"), "partner bravo": (OK, "ok")}
    talk(a, Boat("bravo", key=b"other"), 2.0)
    assert "another fleet key" in verdicts()["link"][1] and verdicts()["partner bravo"] == (ERROR, "is not heard")
    b.clock_ns = a.clock_ns
    talk(a, b, 4.0)
    assert verdicts()["link"] == (OK, "ok")
