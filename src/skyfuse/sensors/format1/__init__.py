"""The front ends that model files of format 1 were trained on. Their results must never change."""
