"""Drafting and checking the mapping from an institution's categories to a class list."""
