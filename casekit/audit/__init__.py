"""Rates by part, coder and period; their causes; and the gate."""
