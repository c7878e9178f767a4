"""Judges that are language models behind an API: the prompt, calls, batches and the budget."""
