"""The radio link."""

from dataclasses import dataclass

from marine_perception.settings.declaration import setting


@dataclass(frozen=True)
class Link:
    budget_kbps: float = setting(256.0, "The most payload that the vessel sends, in kbit/s", bounds=(32, 100_000))
