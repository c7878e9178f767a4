"""Asking judges: one budgeted loop (loop.py), the policies that name its texts, and the `judge` command over them."""
