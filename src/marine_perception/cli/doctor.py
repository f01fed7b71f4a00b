"""`doctor`: checks a recording, or with no input the live vessel, and says what to mend."""

import argparse
import sys

from marine_perception.cli.run import add_input_options, load_input_parameters, open_inputs
from marine_perception.doctor.checks import examine, observe
from marine_perception.doctor.findings import FAULT, WARNING, Finding
from marine_perception.doctor.observation import Observation
from marine_perception.errors import SettingsError
from marine_perception.io.topics import LONE_NAME
from marine_perception.ros import arguments, interfaces, network

_LISTENING_S = (1.0, 600.0)


def configure(parser: argparse.ArgumentParser) -> None:
    add_input_options(parser, required=False)
    live = parser.add_argument_group("with no INPUT, the live graph on ROS_DOMAIN_ID")
    live.add_argument("--namespace", default="", metavar="NAME", help="the vessel's, as in its launch")
    live.add_argument("--seconds", type=float, default=12.0, help="how long to listen; default: %(default)g")


def execute(args: argparse.Namespace) -> int:
    faults = 0
    for seen in _recorded(args) if args.inputs else [_live(args)]:
        findings = examine(seen)
        print(f"{seen.vessel}:", *map(_line, findings), sep="\n")
        levels = [finding.level for finding in findings]
        print(f"{seen.vessel}: faults: {levels.count(FAULT)}, warnings: {levels.count(WARNING)}")
        faults += levels.count(FAULT)
    return 1 if faults else 0


def _recorded(args: argparse.Namespace) -> list[Observation]:
    if args.namespace:
        raise SettingsError(f"--namespace is for a live vessel; to pick one from a bag, give {args.namespace}=BAG")
    with open_inputs(args) as recording:
        observations = observe(recording)
    for note in recording.notes:
        print(f"warning: {note}", file=sys.stderr)
    return observations


def _live(args: argparse.Namespace) -> Observation:
    if not _LISTENING_S[0] <= args.seconds <= _LISTENING_S[1]:
        raise SettingsError("--seconds must be from {:g} to {:g}".format(*_LISTENING_S))
    namespace = arguments.parse("usv", {"namespace": args.namespace}).namespace
    vessel = namespace.replace("/", "_") or LONE_NAME
    seen = Observation(vessel, load_input_parameters(args).live_settings(vessel), live=True)
    network.confine(always=False)
    interfaces.load()
    from marine_perception.ros.probe import Probe
    from marine_perception.ros.session import Session

    print(f"Listening on domain {network.own_domain()} for {args.seconds:g} s", file=sys.stderr)
    with Session() as session:
        Probe(session, f"/{namespace}", seen).watch(args.seconds)
    return seen


def _line(finding: Finding) -> str:
    line = f"  {finding.level:<8}{finding.subject:<11}{finding.text}"
    return f"{line}\n{'':<21}mend: {finding.mend}" if finding.mend else line
