"""What a vessel republishes of its partners."""

from dataclasses import replace
from types import SimpleNamespace
from unittest import mock

import numpy as np
import pytest
from packets import REPORT

from marine_perception.link.codec import NO_POINTS

EMPTY = {"tracks": (), "xyz": NO_POINTS[0], "solid": NO_POINTS[1]}
FULL = {"xyz": np.ones((1, 3), np.float32), "solid": np.ones(1, np.float32)}


@pytest.mark.parametrize(
    ("status", "content", "messages"),
    [("ok", EMPTY, 2), ("degraded", FULL, 2), ("degraded", EMPTY, 0), ("blind", FULL, 0)],
)
def test_only_a_partner_that_sees_well_may_show_clear_water(ros, status, content, messages):
    from marine_perception.ros.partner_topics import PartnerTopics

    node = mock.Mock()
    topics = PartnerTopics(node, "alpha")
    topics.add(replace(REPORT, status=status, **content))
    topics.show(SimpleNamespace(stamp_ns=REPORT.time_ns, time_ns=REPORT.time_ns, water_z_m=0.0), REPORT.pose)
    assert node.create_publisher.return_value.publish.call_count == messages
