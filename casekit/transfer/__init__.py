"""Transfer experiments: learners, protocols and comparisons."""
