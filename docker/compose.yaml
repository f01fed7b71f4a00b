# One vessel, started again after every boot:  VESSEL=alpha docker compose -f docker/compose.yaml up --build --detach
name: marine_perception

services:
  vessel:
    image: marine_perception:${BASE:-jazzy}-${VARIANT:-cpu}
    build:
      context: ..
      dockerfile: docker/Dockerfile
      target: ${VARIANT:-cpu}
      args:
        ROS_DISTRO: ${BASE:-jazzy}
    pull_policy: never
    command:
      - ros2
      - launch
      - marine_perception
      - usv.launch.py
      - namespace:=${VESSEL:?name the vessel, as in VESSEL=alpha}
      - params:=/boat/vessel.yaml
    environment:
      ROS_DOMAIN_ID: ${ROS_DOMAIN_ID:-0}
    # The drivers are on the host's loopback, and the radio is the host's.
    network_mode: host
    runtime: ${RUNTIME:-runc}
    user: ${OWNER:-1000:1000}
    working_dir: /boat
    volumes:
      - type: bind
        source: ${BOAT:-/srv/boat}
        target: /boat
      # Keeps the kernels that are compiled if this CPU is not the one that built the image.
      - kernels:/opt/marine_perception/.vessel/kernels
    init: true
    restart: unless-stopped
    stop_signal: SIGINT
    stop_grace_period: 30s
    logging:
      driver: local

volumes:
  kernels:
