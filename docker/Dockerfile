# For amd64 and arm64. docs/deployment.md says what of this has been run. From the repository's root:
#   docker build -f docker/Dockerfile -t marine_perception .
#   docker build -f docker/Dockerfile -t marine_perception --build-arg ROS_DISTRO=humble .
#   docker build -f docker/Dockerfile -t marine_perception --target gpu .
ARG ROS_DISTRO=jazzy

FROM ros:${ROS_DISTRO}-ros-base AS installed
SHELL ["/bin/bash", "-o", "pipefail", "-c"]
WORKDIR /opt/marine_perception

COPY ros2_ws/src ros2_ws/src
# Versions follow the base image, since Ubuntu and ROS keep only their latest.
# hadolint ignore=DL3008
RUN apt-get update \
 && apt-get install --yes --no-install-recommends python3-venv \
 && rosdep update --rosdistro "$ROS_DISTRO" \
 && rosdep install --from-paths ros2_ws/src --ignore-src --yes --dependency-types buildtool --dependency-types build \
        --dependency-types exec \
 && rm -rf /var/lib/apt/lists/*

COPY . .
# hadolint ignore=SC1090
RUN source "/opt/ros/$ROS_DISTRO/setup.bash" \
 && docker/install.sh \
 && rm -rf .vessel/build .vessel/log \
 && chmod -R a+rwX .vessel/kernels

ENV HOME=/tmp
ENTRYPOINT ["/opt/marine_perception/docker/run.sh"]
CMD ["ros2", "launch", "marine_perception", "dual_usv.launch.py"]

# For a PC's NVIDIA card. CUDA and cuDNN come as wheels, so the host needs only its driver and the Container Toolkit.
FROM installed AS gpu
SHELL ["/bin/bash", "-o", "pipefail", "-c"]
RUN version="$(.vessel/venv/bin/pip show onnxruntime | sed -n 's/^Version: //p')" \
 && .vessel/venv/bin/pip uninstall --yes onnxruntime \
 && .vessel/venv/bin/pip install --no-cache-dir "onnxruntime-gpu[cuda,cudnn]==$version" numpy==1.26.4 \
 && find "$PWD/.vessel/venv" -type d -path '*/nvidia/*' -name lib > /etc/ld.so.conf.d/nvidia-wheels.conf \
 && ldconfig
ENV NVIDIA_VISIBLE_DEVICES=all NVIDIA_DRIVER_CAPABILITIES=compute,utility
USER 1000:1000

FROM installed AS cpu
USER 1000:1000
