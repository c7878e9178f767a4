"""`fix`: from corrections to the cells that change (edits.py, companions.py), and on to files (output.py)."""
