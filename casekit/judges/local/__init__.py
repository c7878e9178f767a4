"""Judges that are small models on this machine, with their cache and the Ray engine."""
