"""Fuzzes the link's decoder with atheris, which is not among the pinned packages: `pip install atheris`.

    PYTHONPATH=tests python tests/link/fuzz.py inside -max_total_time=120
    PYTHONPATH=tests python tests/link/fuzz.py outside -max_total_time=60

`outside` is a stranger's bytes as they come. `inside` gives them a valid tag, as a faulty member of the fleet would.
"""

import sys
import tempfile
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["marine_perception"]):
    from packets import KEY, check_door, full_packet

    from marine_perception.link.envelope import TAG_BYTES, tagged

BETWEEN = b"<next>"
"""One input is several packets, so that what the receiver remembers is fuzzed too."""
SOUND = full_packet()


def outside(data):
    assert not check_door([each for each in data.split(BETWEEN) if each != SOUND], KEY)


def inside(data):
    check_door([tagged(each[:-TAG_BYTES], KEY) for each in data.split(BETWEEN)[:8]], KEY, listening=len(data) % 3 == 0)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as corpus:
        for count in (1, 3):
            Path(corpus, str(count)).write_bytes(BETWEEN.join([SOUND] * count))
        target = {"outside": outside, "inside": inside}[sys.argv[1]]
        atheris.Setup([sys.argv[0], corpus, "-max_len=2500", *sys.argv[2:]], target)
        atheris.Fuzz()
