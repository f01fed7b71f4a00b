# What crosses the radio: self-contained, and small enough for one UDP packet.
# `make messages` writes this file from marine_perception.messages.link.Packet.

uint8[] payload
