"""What each executable of the ROS graph does. What needs rclpy is imported only once the messages are loaded."""

import argparse
import json
import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from marine_perception.cli.run import check_clocks
from marine_perception.errors import InputError, MarinePerceptionError
from marine_perception.evaluation.metrics import score
from marine_perception.evaluation.tables import figure_table
from marine_perception.evaluation.truth_file import read_truth
from marine_perception.fleet import Fleet, Frame, Vessel
from marine_perception.io.parameters import Parameters, load_parameters, split_name
from marine_perception.io.recording import Recording, open_recording
from marine_perception.io.results import REPORT, RESULTS, Recorder, result_line
from marine_perception.io.scan_files import BIN_FORMATS
from marine_perception.io.topics import LONE_NAME
from marine_perception.io.voyage.files import check_folder
from marine_perception.link.key import station_key
from marine_perception.pipeline import LINK, STAGES
from marine_perception.resources import resource
from marine_perception.ros import interfaces, network
from marine_perception.ros.warm_up import DEMO_BAG, DEMO_TRUTH, warm_up
from marine_perception.settings import Settings

if TYPE_CHECKING:
    from marine_perception.ros.session import Session
    from marine_perception.ros.stage_node import Berth

OnInterrupt = Callable[[Callable[[], None]], None]


def execute(args: argparse.Namespace, on_interrupt: OnInterrupt) -> None:
    if args.executable == "survey":
        print(json.dumps(_survey(args)))
        return
    network.confine(always=bool(args.replayed or args.demo or args.bag) or args.executable == LINK.name)
    interfaces.load()
    parameters = load_parameters(args.params)
    job = {"replay": _replay, "recorder": _record}.get(args.executable, _run_nodes)
    job(args, parameters, on_interrupt)


def _survey(args: argparse.Namespace) -> dict[str, object]:
    """What a launch must know before it starts anything, or the mistake that would make its nodes fail."""
    try:
        settings = _checked_settings(args, load_parameters(args.params))
        if args.out:
            Recorder(args.out, args.overwrite, settings)
        if args.record:
            check_folder(args.record)
        interfaces.load()
    except (MarinePerceptionError, OSError) as error:
        return {"error": str(error).replace("--overwrite", "overwrite:=true").replace("--format ", "format:=")}
    reads_port = any(own.lidar.udp_port for own in settings.values())
    return {"vessels": list(settings), "stages": [stage.name for stage in STAGES], "reads_port": reads_port}


def _checked_settings(args: argparse.Namespace, parameters: Parameters) -> Mapping[str, Settings]:
    """Building the stages opens the models, the templates and, on a live vessel, the key."""
    if args.demo or args.bag:
        with _open(args, parameters) as recording:
            Fleet(recording.settings)
            check_clocks(recording)
            return recording.settings
    settings = _live_settings(args, parameters)
    for vessel, own in settings.items():
        station_key(own.link) if args.ashore else Vessel(vessel, own)
    return settings


def _live_settings(args: argparse.Namespace, parameters: Parameters) -> dict[str, Settings]:
    vessel = args.vessel or LONE_NAME
    return {vessel: parameters.live_settings(vessel)}


def _open(args: argparse.Namespace, parameters: Parameters) -> Recording:
    if args.format and args.format not in BIN_FORMATS:
        raise InputError(f"format:={args.format} is not one of {', '.join(BIN_FORMATS)}")
    inputs = [f"{args.vessel}={each}" if args.vessel and not split_name(each)[0] else each for each in args.bag]
    return open_recording([resource(DEMO_BAG)] if args.demo else inputs, parameters, args.format)


@contextmanager
def _results(args: argparse.Namespace, settings: Mapping[str, Settings]) -> Iterator[Callable[[Frame], None]]:
    """Gives the function that keeps a frame in the folder `--out`, if there is one."""
    recorder = Recorder(args.out, args.overwrite, settings, resume=args.restarted) if args.out else None
    started = False

    def keep(frame: Frame) -> None:
        nonlocal started
        if recorder:
            recorder.add(frame)
            started = True

    try:
        yield keep
    finally:
        if recorder and started:  # A launch that is stopped before its first result leaves earlier ones alone.
            recorder.close()
            print(f"Results: {Path(args.out) / RESULTS}\nReport:  {Path(args.out) / REPORT}")


def _berth(args: argparse.Namespace, parameters: Parameters) -> "Berth":
    from marine_perception.ros.stage_node import Berth

    vessel, replayed = args.vessel or LONE_NAME, tuple(args.replayed)
    return Berth(vessel, parameters, args.recorded, replayed, args.fleet_domain, args.restarted, args.record)


@contextmanager
def _session(args: argparse.Namespace, on_interrupt: OnInterrupt) -> Iterator["Session"]:
    """The caller adds its nodes. They then run, with a pulse, until the session ends."""
    from marine_perception.ros.health_node import start_pulse
    from marine_perception.ros.session import Session

    with Session(args.ros_arguments, args.parent) as session:
        on_interrupt(session.stop)
        yield session
        start_pulse(session, args.executable, end_if_hung=not args.replayed)
        args.running = True
        session.run()


def _run_nodes(args: argparse.Namespace, parameters: Parameters, on_interrupt: OnInterrupt) -> None:
    from marine_perception.ros.jobs import add_nodes, stages_of

    berth = _berth(args, parameters)
    if stages := stages_of(args.executable):
        warm_up(parameters.settings(berth.vessel), stages, hurried=args.restarted)
    with _session(args, on_interrupt) as session:
        add_nodes(session, args.executable, berth, args.watch)


def _record(args: argparse.Namespace, parameters: Parameters, on_interrupt: OnInterrupt) -> None:
    from marine_perception.ros.recorder_node import RecorderNode

    settings = _live_settings(args, parameters)
    with _results(args, settings) as keep, _session(args, on_interrupt) as session:
        RecorderNode(session, dict.fromkeys(settings, ""), keep, lossless=False)


def _replay(args: argparse.Namespace, parameters: Parameters, on_interrupt: OnInterrupt) -> None:
    from marine_perception.ros.recorder_node import RecorderNode
    from marine_perception.ros.replay_node import ReplayNode
    from marine_perception.ros.session import Session

    def take(frame: Frame) -> None:
        keep(frame)
        player.answered(frame.vessel)
        if args.demo:
            lines.append(result_line(frame.result))

    lines: list[dict[str, object]] = []
    with (
        _open(args, parameters) as recording,
        _results(args, recording.settings) as keep,
        Session(args.ros_arguments, args.parent) as session,
    ):
        on_interrupt(session.stop)
        RecorderNode(session, {vessel: f"/{vessel}/" for vessel in recording.vessels}, take, lossless=True)
        player = ReplayNode(session, recording, args.rate)
        session.run()
        for note in recording.notes:
            print(f"warning: {note}", file=sys.stderr)
        if args.demo and player.finished:
            print("The demo scene is simulated. Its score:")
            print(figure_table(score(read_truth(resource(DEMO_TRUTH)), lines)))
