"""A module for each feature, whose `sections(request)` is all that the page and the bundle know of it.

They are found by being here, and come in the order of their names.
"""
