"""Makes simulated rows to train on, through the same front ends as real ones."""
