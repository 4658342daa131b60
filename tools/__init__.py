"""What the Makefile does around the pipeline. None of it is in the wheel."""
