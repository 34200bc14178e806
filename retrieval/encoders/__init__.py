"""Pretrained networks: fetching them, turning them into ONNX graphs, and running those."""
