"""Which interfaces the link takes."""

import os
import subprocess
import sys

import pytest
from at_sea import air

ASK = "from marine_perception.ros.routes import own_addresses; print(*own_addresses(['192.0.2.2']))"


def test_only_an_interface_that_leads_to_a_peer_and_has_a_carrier_is_taken():
    if reason := air.obstacle():
        pytest.skip(reason)
    namespace = air.Namespace()

    def after(steps):
        subprocess.run(namespace.inside("sh", "-ec", steps), check=True)
        return subprocess.check_output(namespace.inside(sys.executable, "-c", ASK), text=True).split()

    try:
        assert after("ip address add 198.51.100.1/24 dev lo") == []
        radio = "ip tuntap add dev idle mode tap; ip address add 192.0.2.9/24 dev idle; ip link set idle up"
        assert after(radio) == []
        with os.fdopen(namespace.plug_in("192.0.2.1"), "rb"):
            assert after("ip link delete idle") == ["192.0.2.1"]
    finally:
        namespace.close()
