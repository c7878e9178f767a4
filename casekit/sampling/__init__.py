"""Samples and what they measure: strata.py, design.py, frame.py, queue.py, selection.py, estimator.py, survey.py.

Read them in that order. docs/method.md has the same story without the code.
"""
