# Packets that were refused since the link started, by cause.
# `make messages` writes this file from marine_perception.messages.link.Drops.

# Of another version of the protocol.
int64 version
# Made with another key or none, or damaged.
int64 tag
int64 malformed
# Heard before, too late, or from a run of the partner that has ended.
int64 replayed
# From a sender that has not yet shown that it is live. A few are normal when either side starts.
int64 unproven
# From another vessel with this one's name.
int64 same_name
# From one partner more than the vessel can take.
int64 crowded
