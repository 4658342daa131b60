"""Makes the verifier's head, and has the verifier look at the recordings."""
