"""The tables and stores that the stages hand to one another."""
