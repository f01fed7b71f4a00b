"""Checks of the link and of what runs the networks."""

from collections.abc import Iterator

from marine_perception.doctor.findings import Finding, fault, fine, warning
from marine_perception.doctor.observation import Observation
from marine_perception.errors import MarinePerceptionError
from marine_perception.fleet import Fleet
from marine_perception.inference import Model
from marine_perception.link.envelope import VERSION
from marine_perception.link.key import fleet_key
from marine_perception.messages import LinkStatus, PartnerLink
from marine_perception.resources import resource

_SILENT_S = 3.0
_LOSSY = 0.3
_REFUSALS = {
    "version": ("are of another protocol version", "install the same release on every vessel"),
    "tag": ("were made with another key", "copy one link.key_file to every vessel"),
    "same_name": ("come from another vessel of this name", "give each vessel its own namespace:="),
}


def check_link(seen: Observation) -> Iterator[Finding]:
    link = seen.settings.link
    try:
        fleet_key(link)
    except MarinePerceptionError as error:
        yield fault("link", str(error), "see docs/link.md")
        return
    peers = f"peers {', '.join(link.peers)}" if link.peers else "no link.peers, so it stays on this computer"
    yield fine("link", f"protocol version {VERSION}; {peers}")
    if seen.link:
        yield from _check_traffic(seen.link[0], seen.link[-1])
    elif seen.live and link.peers:
        mend = "start usv.launch.py in this namespace, and check again"
        yield warning("link", "no link node reports, so the radio was not checked", mend)


def _check_traffic(first: LinkStatus, last: LinkStatus) -> Iterator[Finding]:
    """Only what was refused while the doctor listened counts: an earlier cause may have been mended."""
    for cause, (text, mend) in _REFUSALS.items():
        if (count := getattr(last.dropped, cause) - getattr(first.dropped, cause)) > 2:
            yield fault("link", f"{count} packets were refused, which {text}", mend)
    if last.radio == "waiting":
        yield fault("link", "no network interface leads to a peer", "bring the radio up, and check link.peers")
    elif last.radio != "local" and not last.partners:
        mend = "start the partner; check that each names the other in link.peers, with one fleet_domain:="
        yield fault("link", "no partner is heard", mend)
    yield from map(_check_partner, last.partners)


def _check_partner(partner: PartnerLink) -> Finding:
    if partner.version != VERSION:
        return fault("link", f"{partner.vessel} has protocol version {partner.version}", _REFUSALS["version"][1])
    if partner.age_s > _SILENT_S:
        return fault("link", f"{partner.vessel} has been silent for {partner.age_s:.0f} s", "check it and its radio")
    text = f"{partner.vessel} is heard, with {partner.loss:.0%} loss and {1000 * partner.delay_s:.0f} ms delay"
    if partner.loss > _LOSSY:
        return warning("link", text, "raise the antennas, or lower link.budget_kbps")
    return fine("link", text)


def check_inference(seen: Observation) -> Iterator[Finding]:
    """Opens the models on this computer, as the nodes would."""
    wanted = seen.settings.ships.provider
    try:
        Fleet({seen.vessel: seen.settings})
        got = Model(resource("models/water.onnx"), "water", wanted).provider
    except MarinePerceptionError as error:
        yield fault("inference", str(error), "correct the setting that names the file, or remove it")
        return
    if got == wanted:
        yield fine("inference", f"the models load, and ONNX Runtime runs on {got}")
    else:
        mend = "put onnxruntime-gpu in onnxruntime's place, with the CUDA libraries that it needs; or ask for cpu"
        yield fault("inference", f"ships.provider is {wanted}, but ONNX Runtime runs on {got}", mend)
