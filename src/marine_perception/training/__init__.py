"""Networks, losses, the trainer and ONNX export. The only importer of torch."""
