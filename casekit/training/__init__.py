"""Targets, scores and transfer."""
