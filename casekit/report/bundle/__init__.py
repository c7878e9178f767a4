"""A folder from which anyone gets the same figures."""
