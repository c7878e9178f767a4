"""Frozen results, as pure functions of the answers. Nothing here opens the store or writes a sentence."""
