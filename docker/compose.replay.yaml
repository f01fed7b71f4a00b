# Two vessels' graphs on a bag, with no network. With no BAG, the demo scene. The results go to DATA/OUT.
#   DATA=$PWD BAG=outing docker compose -f docker/compose.replay.yaml run --rm --build replay
name: marine_perception_replay

services:
  replay:
    image: marine_perception:${BASE:-jazzy}-cpu
    build:
      context: ..
      dockerfile: docker/Dockerfile
      target: cpu
      args:
        ROS_DISTRO: ${BASE:-jazzy}
    pull_policy: never
    command: ros2 launch marine_perception dual_usv.launch.py "out:=${OUT:-replay}" ${BAG:+"bag:=$BAG"}
    network_mode: none
    user: ${OWNER:-1000:1000}
    working_dir: /data
    volumes:
      - type: bind
        source: ${DATA:?name the folder that holds the bag and takes the results}
        target: /data
    init: true
    stop_signal: SIGINT
