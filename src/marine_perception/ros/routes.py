"""Which of this computer's addresses lead to the fleet, and the Fast DDS profile that uses just those."""

import contextlib
import socket
import string
from collections.abc import Collection, Iterator
from ipaddress import IPv4Address

import psutil

from marine_perception.resources import resource

_REMOTE_SLOTS, _LOCAL_SLOTS = 2, 8
"""How many links are looked for on a computer. Each costs the radio an announcement a second."""


def own_addresses(peers: Collection[str]) -> set[str]:
    """Those by which the system would reach the peers now. Fast DDS passes over an interface with no carrier."""
    states = psutil.net_if_stats()
    running = {
        each.address
        for name, addresses in psutil.net_if_addrs().items()
        for each in addresses
        if (state := states.get(name.split(":")[0])) and state.isup
    }
    return running.intersection(_sources(peers))


def _sources(peers: Collection[str]) -> Iterator[str]:
    for peer in peers:
        with socket.socket(type=socket.SOCK_DGRAM) as probe, contextlib.suppress(OSError):
            probe.connect((peer, 1))  # This only asks for the route: nothing is sent.
            yield probe.getsockname()[0]


def radio_profile(own: Collection[str], peers: Collection[str], domain: int) -> str:
    def slots(peer: str) -> range:
        return range(_LOCAL_SLOTS if peer in own else _REMOTE_SLOTS)

    peers = sorted({"127.0.0.1" if IPv4Address(peer).is_loopback else peer for peer in peers})
    first_port = 7400 + 250 * domain + 10
    return string.Template(resource("launch/radio.xml").read_text("utf-8")).substitute(
        interfaces="".join(f"<address>{address}</address>" for address in sorted(own)),
        own="".join(_locator(address, 0) for address in sorted(own)),
        peers="".join(_locator(peer, first_port + 2 * slot) for peer in peers for slot in slots(peer)),
    )


def _locator(address: str, port: int) -> str:
    return f"<locator><udpv4><address>{address}</address><port>{port}</port></udpv4></locator>"
