"""What all networks in torch share. Prediction runs their ONNX export instead."""
