"""A folder for each sensor's encoder, which turns a row into a token."""
