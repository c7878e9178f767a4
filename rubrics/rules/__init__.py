"""Built-in rules from native categories to the classes of the rubric with the same name."""
