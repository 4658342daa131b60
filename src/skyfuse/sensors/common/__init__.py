"""What the front ends share. No sensor's own code is here."""
