"""The outside of a packet: who sent it and when, and the tag that shows it.

    version, length of name, name | boot, sequence, time of sending | body | tag

The part before the first bar and the tag are the same in every version, so that a partner that needs an upgrade can
be named.
"""

import hmac
import struct
from dataclasses import dataclass

VERSION = 2
MAX_PACKET_BYTES = 1200
MAX_NAME_BYTES = 64
TAG_BYTES = 16
MAX_TIME_NS = 2**62
"""Sums of two such times still fit a ROS message."""

_SERIAL = struct.Struct("<IQq")


class RefusedError(Exception):
    """A packet is dropped. The cause is the name of a field of `Drops`."""

    def __init__(self, cause: str) -> None:
        super().__init__(cause)
        self.cause = cause


class OtherVersionError(RefusedError):
    """A member of the fleet speaks another version."""

    def __init__(self, vessel: str, version: int) -> None:
        super().__init__("version")
        self.vessel, self.version = vessel, version


@dataclass(frozen=True)
class Envelope:
    vessel: str
    boot: int
    """Drawn at random when the sender's link starts."""
    sequence: int
    sent_ns: int
    """On the sender's clock."""
    body: bytes


def overhead_bytes(vessel: str) -> int:
    return 2 + len(vessel.encode()) + _SERIAL.size + TAG_BYTES


def tagged(content: bytes, key: bytes) -> bytes:
    """With HMAC-SHA-256, cut to 128 bits. Under the empty key that is only a checksum."""
    return content + hmac.digest(key, content, "sha256")[:TAG_BYTES]


def seal(envelope: Envelope, key: bytes) -> bytes:
    name, serial = envelope.vessel.encode(), _SERIAL.pack(envelope.boot, envelope.sequence, envelope.sent_ns)
    return tagged(bytes([VERSION, len(name)]) + name + serial + envelope.body, key)


def unseal(payload: bytes, key: bytes) -> Envelope:
    """Nothing but the length and the version is read before the tag has been checked."""
    if not 2 + TAG_BYTES < len(payload) <= MAX_PACKET_BYTES:
        raise RefusedError("malformed")
    content, version = payload[:-TAG_BYTES], payload[0]
    if not hmac.compare_digest(tagged(content, key), payload):
        raise RefusedError("tag" if version == VERSION else "version")
    start = 2 + content[1]
    require(0 < content[1] <= MAX_NAME_BYTES and start <= len(content))
    vessel = text(content[2:start])
    if version != VERSION:
        raise OtherVersionError(vessel, version)
    require(start + _SERIAL.size <= len(content))
    boot, sequence, sent_ns = _SERIAL.unpack_from(content, start)
    require(abs(sent_ns) < MAX_TIME_NS)
    return Envelope(vessel, boot, sequence, sent_ns, content[start + _SERIAL.size :])


def require(sound: object) -> None:
    if not sound:
        raise RefusedError("malformed")


def text(data: bytes) -> str:
    """A partner's words reach logs and screens, so they may hold no control characters."""
    words = data.decode(errors="replace")
    require(words.isprintable())
    return words
