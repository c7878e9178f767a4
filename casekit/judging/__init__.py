"""Running the judges: on every row, on a sample, or on the worst rows first."""
