"""A shore station, which listens to the fleet. `ros2 launch --show-args` lists the arguments."""

from marine_perception.ros.launch_file import describe


def generate_launch_description():
    return describe("shore")
