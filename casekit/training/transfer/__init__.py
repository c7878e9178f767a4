"""Training and testing across groups."""
