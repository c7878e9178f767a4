"""Results as terminal tables, row files and the HTML report."""
