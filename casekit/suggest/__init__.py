"""Classes for new texts, and the promise for those that need no person."""
