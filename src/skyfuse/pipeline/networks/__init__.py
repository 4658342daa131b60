"""The networks, in torch. Prediction runs their ONNX export instead."""
