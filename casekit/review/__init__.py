"""Asking people: the draw, and the sheets that go out and come back."""
