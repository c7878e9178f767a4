"""Training targets, learners and transfer protocols."""
