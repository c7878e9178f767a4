"""Samples and what they measure: strata.py, frame.py, queue.py, selection.py, estimator.py, survey.py.

groups.py has the queue's order under --each-group.
Read them in that order, after store/stratum.py and store/design.py. docs/method.md has the same story without the code.
"""
