"""Two vessels on one machine. With no arguments, the demo scene. `ros2 launch --show-args` lists the arguments."""

from marine_perception.ros.launch_file import describe


def generate_launch_description():
    return describe("dual_usv")
