"""The multimodal Transformer, and its training."""
