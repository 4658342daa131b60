"""Makes simulated tracks to train on, through the same front end as real ones."""
