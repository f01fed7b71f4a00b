"""Recordings through the real graph, over DDS."""

import os
import signal

import numpy as np
import pytest

from marine_perception.cli.evaluate import score_files
from marine_perception.cli.main import main
from marine_perception.io.results import read_results
from marine_perception.resources import resource
from marine_perception.ros import network
from marine_perception.ros.warm_up import DEMO_BAG, DEMO_TRUTH


def lines(folder):
    return {(line["vessel"], line["stamp_ns"]): line for line in read_results(folder / "results.jsonl")}


def test_the_demo_answers_every_scan_and_scores_as_run_does(launch, tmp_path):
    assert main(["run", str(resource(DEMO_BAG)), "--out", str(tmp_path / "run")]) == 0
    graph = launch("dual_usv", f"out:={tmp_path / 'graph'}", "rate:=4")
    assert graph.finish() == 0, graph.output
    offline, over_dds = lines(tmp_path / "run"), lines(tmp_path / "graph")
    assert {key: line["points"] for key, line in over_dds.items()} == {k: line["points"] for k, line in offline.items()}
    assert any(len(each.get("seen_by", ())) == 2 for line in over_dds.values() for each in line["obstacles"])
    expected, got = (score_files(resource(DEMO_TRUTH), tmp_path / name) for name in ("run", "graph"))
    for figure in ("missed", "false_alarms"):
        assert got[figure] == pytest.approx(expected[figure], abs=0.01)
        assert figure in graph.output
    assert (tmp_path / "graph/report.html").exists() and (tmp_path / "graph/settings.yaml").exists()


@pytest.fixture
def large_scans(tmp_path):
    """Scan files whose clouds, of 720 kB, DDS must send in pieces, and one that is damaged."""
    rng, folder = np.random.default_rng(0), tmp_path / "my scans"
    folder.mkdir()
    for number in range(8):
        posts = np.repeat([[20.0, 5, 0.5], [30, -10, 0.5], [900, 0, 0]], [200, 200, 60_000], axis=0)
        np.save(folder / f"{number}.npy", (posts + rng.normal(0, 0.2, posts.shape)).astype(np.float32))
    (folder / "4.npy").write_bytes(b"not an array")
    return folder


def test_one_vessel_in_separate_processes_gives_the_very_lines_of_run(launch, large_scans, tmp_path):
    assert main(["run", f"kestrel={large_scans}", "--out", str(tmp_path / "run")]) == 0
    graph = launch("usv", f"bag:={large_scans}", "namespace:=kestrel", f"out:={tmp_path / 'graph'}", "composed:=false")
    assert graph.finish() == 0, graph.output
    offline, over_dds = (list(lines(tmp_path / name).values()) for name in ("run", "graph"))
    assert [line["status"] == "blind" for line in over_dds] == [number == 4 for number in range(8)]
    assert [line["obstacles"] for line in over_dds] == [line["obstacles"] for line in offline]
    assert over_dds[-1]["obstacles"]


def test_a_node_that_dies_ends_a_replay_and_keeps_the_results(launch, tmp_path):
    graph = launch("dual_usv", f"out:={tmp_path / 'out'}", "rate:=0.1")
    graph.wait_for((tmp_path / "out/settings.yaml").exists)
    os.kill(next(pid for pid, name in graph.nodes().items() if name == "link"), signal.SIGKILL)
    assert graph.finish() == 1
    assert ".link was killed by signal 9" in graph.output
    assert lines(tmp_path / "out") and (tmp_path / "out/report.html").exists()


def test_no_node_outlives_a_launcher_that_is_killed(launch):
    graph = launch("usv", "namespace:=orphan", f"fleet_domain:={network.claim_free()}")
    graph.wait_for(lambda: len(graph.nodes()) >= 3)
    graph.process.kill()
    assert graph.finish() == -signal.SIGKILL
    assert not graph.nodes()


@pytest.mark.parametrize(
    ("word", "message"),
    [("bag:=no/such/bag", "no/such/bag does not exist"), ("params:=papr", "paper"), ("out:={}", "overwrite:=true")],
)
def test_a_mistake_is_named_before_any_node_starts(launch, tmp_path, word, message):
    (tmp_path / "results.jsonl").write_text("mine")
    graph = launch("dual_usv", word.format(tmp_path))
    assert graph.finish() == 1
    assert message in graph.output and len(graph.output.splitlines()) == 1
    assert (tmp_path / "results.jsonl").read_text() == "mine"
