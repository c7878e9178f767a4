"""Draws, matching them to today's rows, and the estimator."""
