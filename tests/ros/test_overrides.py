"""Settings that come through ROS's own parser, which types a value by how it is written."""

import os
from unittest import mock

from marine_perception.io.parameters import load_parameters
from marine_perception.ros import network

FILE = """/**:
  ros__parameters:
    use_sim_time: true
    lidar: {max_range_m: 50, delay_s: 5e-06}
    link: {peers: [127.0.0.2]}
    mounting: {lidar_xyz_m: [0, 0, 2]}
"""


def test_a_file_means_the_same_to_ros_as_to_run_and_no_node_takes_a_fast_clock(ros, tmp_path):
    from marine_perception.pipeline import STAGES
    from marine_perception.ros.session import Session
    from marine_perception.ros.stage_node import Berth, StageNode

    (path := tmp_path / "boat.yaml").write_text(FILE)
    with (
        mock.patch.dict(os.environ, network.local_environment() | {"ROS_DOMAIN_ID": str(network.claim_free())}),
        Session(["--ros-args", "--params-file", str(path)]) as session,
    ):
        node = StageNode(session, STAGES[1], Berth("boat"))
        assert node.settings == load_parameters([path]).settings("boat")
        assert (node.settings.lidar.delay_s, node.settings.link.peers) == (5e-06, ("127.0.0.2",))
        assert "/clock" not in [each.topic_name for each in node.subscriptions]
