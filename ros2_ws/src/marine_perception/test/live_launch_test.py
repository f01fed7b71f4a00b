"""usv.launch.py comes up with no sensors, says what it lacks, and stops cleanly. Run it with `colcon test`."""

import os
import unittest

import launch_testing
from launch import LaunchDescription
from launch.actions import IncludeLaunchDescription

from marine_perception.resources import resource
from marine_perception.ros.network import claim_free


def generate_test_description():
    os.environ["ROS_DOMAIN_ID"] = str(claim_free())
    arguments = {"namespace": "kestrel", "fleet_domain": str(claim_free())}
    graph = IncludeLaunchDescription(str(resource("launch/usv.launch.py")), launch_arguments=arguments.items())
    return LaunchDescription([graph, launch_testing.actions.ReadyToTest()])


class TestLive(unittest.TestCase):
    def test_it_names_the_topic_that_it_waits_for(self, proc_output):
        proc_output.assertWaitFor("[kestrel.ingest]: Ready", timeout=500)
        proc_output.assertWaitFor("/kestrel/velodyne_points", timeout=60)


@launch_testing.post_shutdown_test()
class TestAfterwards(unittest.TestCase):
    def test_every_process_ended_well(self, proc_info):
        launch_testing.asserts.assertExitCodes(proc_info)
