#!/bin/bash
# Installs this clone into its folder .vessel, on the ROS 2 that is sourced, and compiles the kernels for this CPU.
# The images run it too. Afterwards nothing needs the internet.
set -euo pipefail
: "${ROS_DISTRO:?source /opt/ros/jazzy/setup.bash, or the one of Humble, first}"
cd "$(dirname "$(readlink -f "$0")")/.."
mkdir -p .vessel
echo '*' > .vessel/.gitignore

# ROS's own message modules are built against NumPy 1.
python3 -m venv --system-site-packages .vessel/venv
grep -v '^numpy==' constraints.txt > .vessel/constraints.txt
.vessel/venv/bin/pip install --no-cache-dir --constraint .vessel/constraints.txt . numpy==1.26.4

rm -rf .vessel/build .vessel/install .vessel/kernels
colcon --log-base .vessel/log build --base-paths ros2_ws/src --build-base .vessel/build --install-base .vessel/install \
    --cmake-args -DBUILD_TESTING=OFF "$@"

# Numba trusts its cache only while the sources keep their times, of which an image keeps whole seconds.
find .vessel/install -name '*.py' -exec touch --date="@$(date +%s)" {} +
docker/run.sh python3 - <<'PYTHON'
from marine_perception.ros import interfaces
from marine_perception.ros.warm_up import warm_up
from marine_perception.settings import Settings

interfaces.load()
warm_up(Settings())
PYTHON
