"""A vessel's results in the forms that other systems read. It needs no ROS: `run` and the graph both use it."""
