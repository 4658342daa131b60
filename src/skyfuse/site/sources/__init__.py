"""Where samples come from: streams and devices, files that are replayed, and folders."""
