"""The plan as a description for `ros2 launch`."""

import functools
import time
from typing import Any

from launch import LaunchContext, LaunchDescription
from launch.actions import DeclareLaunchArgument, ExecuteProcess, OpaqueFunction, Shutdown, TimerAction
from launch_ros.substitutions import ExecutableInPackage

from marine_perception.errors import MarinePerceptionError
from marine_perception.ros import arguments
from marine_perception.ros.plan import RVIZ, Process, plan, successor, verdict
from marine_perception.ros.supervisor import GRACE_S


def describe(launch: str) -> LaunchDescription:
    declarations = [
        DeclareLaunchArgument(name, default_value=arguments.default_text(field), description=field.metadata["meaning"])
        for name, field in arguments.declared(launch).items()
    ]
    return LaunchDescription([*declarations, OpaqueFunction(function=_start, args=[launch])])


def _start(context: LaunchContext, launch: str) -> list[ExecuteProcess]:
    given = arguments.parse(launch, {name: context.launch_configurations[name] for name in arguments.declared(launch)})
    # `python3` is what the executables' first lines name: that of the active virtual environment.
    return [_action(process) for process in plan(launch, given, "python3")]


def _action(process: Process) -> ExecuteProcess:
    program = RVIZ if process.executable == RVIZ else ExecutableInPackage(process.executable, "marine_perception")
    return ExecuteProcess(
        cmd=[program, *process.arguments],
        name=process.label,
        additional_env=process.environment,
        output="screen",
        sigterm_timeout=str(GRACE_S),
        on_exit=functools.partial(_on_exit, process, time.monotonic()),
    )


def _on_exit(process: Process, start_s: float, event: Any, context: LaunchContext) -> list[Any] | None:
    """`respawn` would start again even a process that has refused its parameters."""
    if context.is_shutdown:
        return None
    if failure := verdict(process, event.returncode):
        raise MarinePerceptionError(failure)  # The one way to make `ros2 launch` end with a non-zero status.
    if process.live:
        heir = successor(process, event.returncode, time.monotonic() - start_s)
        return [TimerAction(period=heir.pause_s, actions=[_action(heir)])]
    return None if failure is None else [Shutdown(reason="the replay has ended")]
