"""The radio link."""

import re
from dataclasses import dataclass
from ipaddress import AddressValueError, IPv4Address

from marine_perception.errors import SettingsError
from marine_perception.settings.declaration import setting

KEY_PREFIX = "fleet-key-"
"""How the text of a fleet key starts."""
MAX_PEERS = 32


@dataclass(frozen=True)
class Link:
    budget_kbps: float = setting(256.0, "The most payload that the vessel sends, in kbit/s", bounds=(32, 100_000))
    peers: tuple[str, ...] = setting((), "IPv4 addresses of the fleet's computers; with none, nothing leaves this one")
    key_file: str = setting("", "The file from `marine-perception key`, which `link.peers` needs", path=True)

    def __post_init__(self) -> None:
        refuse_key(self.key_file, *self.peers)
        if len(self.peers) > MAX_PEERS:
            raise SettingsError(f"link.peers has {len(self.peers)} addresses; the limit is {MAX_PEERS}")
        for peer in self.peers:
            if not _is_one_computer(peer):
                raise SettingsError(
                    f"link.peers has {peer!r}; it must list IPv4 addresses of computers, as in [10.0.0.2, 10.0.0.3]"
                )


def refuse_key(*texts: str) -> None:
    """To be called before any check that would quote them."""
    if any(re.search(KEY_PREFIX + r"\d+-[0-9a-f]{16}", text, re.I) for text in texts):
        raise SettingsError("the fleet key itself is in the settings; link.key_file takes the name of its file")


def _is_one_computer(text: str) -> bool:
    try:
        address = IPv4Address(text)
    except AddressValueError:
        return False
    return not (address.is_multicast or address.is_unspecified or address.is_reserved)
