"""Nodes and message conversions. The only importer of rclpy."""
