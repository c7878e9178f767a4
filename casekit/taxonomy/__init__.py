"""The graph, merges, and advice on the class list."""
