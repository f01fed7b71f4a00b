"""The link's state in the words of the diagnostics."""

import math
from dataclasses import asdict

from marine_perception.link.envelope import VERSION
from marine_perception.messages import Drops, LinkStatus, PartnerLink
from marine_perception.messages.health import ERROR, OK, WARN, Vital, vital

LOCAL, WAITING, JOINING, ON_AIR = "local", "waiting", "joining", "on air"
"""The values of `LinkStatus.radio`."""
HEARSAY = "says that it is"
SILENT_S = 1.5
"""A partner with a silent LiDAR still sends once a second."""

_HEAVY_LOSS = 0.5
_RECENT_S = 3.0
_NAMESAKE = "another vessel has this one's name, so the two cannot cooperate; see namespace:="
_REFUSALS = {
    "same_name": _NAMESAKE,
    "tag": "packets have the wrong tag: a sender has another fleet key, or none",
    "version": "packets are of another version: give every vessel the same release",
    "crowded": "there are more partners than the link can take",
    "malformed": "packets are malformed",
    "replayed": "packets come twice, or far too late",
    "unproven": "a sender has not shown that it is live: it does not hear this vessel, or it is a recording",
}


class LinkVitals:
    """Remembers when each count of refusals last grew. The clock is passed in, in seconds."""

    def __init__(self) -> None:
        self._counts = asdict(Drops())
        self._spells_s: dict[str, tuple[float, float]] = {}
        """The start and the end, so far, of each cause's last spell."""

    def judge(self, status: LinkStatus, now_s: float, namesakes: int = 0) -> list[Vital]:
        """One for the link, then one for each partner."""
        counts, heard = asdict(status.dropped), sum(each.age_s < SILENT_S for each in status.partners)
        for cause in (cause for cause, count in counts.items() if count > self._counts[cause]):
            start_s, end_s = self._spells_s.get(cause, (now_s, -math.inf))
            self._spells_s[cause] = start_s if now_s - end_s < _RECENT_S else now_s, now_s
        self._counts = counts
        figures = {f"dropped_{cause}": count for cause, count in counts.items()}
        verdict = (ERROR, _NAMESAKE) if namesakes else self._verdict(status.radio, heard, now_s)
        link = vital("link", *verdict, radio=status.radio, partners=heard, sent_bytes=status.sent_bytes, **figures)
        return [link, *map(_partner_vital, status.partners)]

    def _verdict(self, radio: str, heard: int, now_s: float) -> tuple[int, str]:
        if radio == WAITING:
            return WARN, "waits for the radio: no interface leads to link.peers"
        if radio == JOINING:
            return WARN, "is joining the fleet's domain"
        for cause, message in _REFUSALS.items():
            start_s, end_s = self._spells_s.get(cause, (0.0, -math.inf))
            # Every meeting starts with a few packets that are unproven, and a radio may repeat one.
            if now_s - end_s < _RECENT_S and (cause not in ("unproven", "replayed") or end_s - start_s > _RECENT_S):
                return WARN, message
        if heard:
            return OK, "ok"
        return (OK, "stays on this computer: link.peers is empty") if radio == LOCAL else (WARN, "no partner is heard")


def _partner_vital(partner: PartnerLink) -> Vital:
    figures = {key: value for key, value in asdict(partner).items() if key != "vessel"}
    return vital(f"partner {partner.vessel}", *_partner_verdict(partner), **figures)


def _partner_verdict(partner: PartnerLink) -> tuple[int, str]:
    if partner.version != VERSION:
        return ERROR, f"speaks version {partner.version} of the link, and this release version {VERSION}"
    if partner.age_s >= SILENT_S:
        return ERROR, "is not heard"
    if partner.status != "ok":
        return WARN, ": ".join(filter(None, [f"{HEARSAY} {partner.status}", partner.reasons]))
    return (WARN, "most of its packets are lost") if partner.loss > _HEAVY_LOSS else (OK, "ok")
