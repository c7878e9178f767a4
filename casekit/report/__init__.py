"""The HTML report and the bundle, from the features' results."""
