"""Pure functions over arrays. Nothing here reads or writes anything."""
