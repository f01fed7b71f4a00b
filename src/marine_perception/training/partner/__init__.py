"""MGNN-DANet: the network, its losses, its data and its scoring."""
