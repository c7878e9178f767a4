"""Asking people: the queues and their line-ups, put to them on the page or on a sheet."""
