"""The Python API: `Study`, and one module for each thing it does."""
