"""Getting judges through a corpus: the store, scheduling, the budget, batches and Ray."""
