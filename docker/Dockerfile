# This image has never been built or run. From the repository's root:
#   docker build -f docker/Dockerfile -t marine_perception .
#   docker run --rm marine_perception
FROM ros:jazzy-ros-base
SHELL ["/bin/bash", "-c"]
WORKDIR /opt/marine_perception
COPY . .

RUN apt-get update \
 && apt-get install --yes --no-install-recommends python3-venv \
 && rosdep update --rosdistro jazzy \
 && rosdep install --from-paths ros2_ws/src --ignore-src --yes \
 && rm -rf /var/lib/apt/lists/*

# Jazzy's message modules are built against NumPy 1.
RUN python3 -m venv --system-site-packages /opt/venv && /opt/venv/bin/pip install --no-cache-dir . "numpy<2"
RUN source /opt/ros/jazzy/setup.bash && cd ros2_ws && colcon build

ENV PATH=/opt/venv/bin:$PATH
ENTRYPOINT ["/bin/bash", "-c", "source ros2_ws/install/setup.bash && exec \"$@\"", "--"]
CMD ["ros2", "launch", "marine_perception", "dual_usv.launch.py"]
