"""dual_usv.launch.py plays the demo scene, answers every scan and ends by itself. Run it with `colcon test`."""

import tempfile
import unittest
from pathlib import Path

import launch_testing
from launch import LaunchDescription
from launch.actions import IncludeLaunchDescription

from marine_perception.evaluation.truth_file import read_truth
from marine_perception.io.results import read_results
from marine_perception.resources import resource


def generate_test_description():
    out = tempfile.TemporaryDirectory()
    arguments = {"out": out.name, "rate": "2"}
    graph = IncludeLaunchDescription(str(resource("launch/dual_usv.launch.py")), launch_arguments=arguments.items())
    return LaunchDescription([graph, launch_testing.actions.ReadyToTest()]), {"out": out}


class TestReplay(unittest.TestCase):
    def test_the_score_is_printed(self, proc_output):
        proc_output.assertWaitFor("Report:", stream="stdout", timeout=500)
        proc_output.assertWaitFor("false_alarms", stream="stdout", timeout=1)


@launch_testing.post_shutdown_test()
class TestAfterwards(unittest.TestCase):
    def test_every_process_ended_well(self, proc_info):
        launch_testing.asserts.assertExitCodes(proc_info)

    def test_every_scan_was_answered(self, out):
        truth, results = read_truth(resource("demo/truth.jsonl")), read_results(Path(out.name) / "results.jsonl")
        asked, answered = ({(line["vessel"], line["stamp_ns"]) for line in lines} for lines in (truth, results))
        self.assertEqual(asked, answered)
