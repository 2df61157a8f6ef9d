"""The pipeline as an ONNX graph. Start at file.py; the steps are named as in brfkit/runtime."""
