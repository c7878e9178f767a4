"""Judges: each turns a text and the rubric, and nothing else, into an acceptable set."""
