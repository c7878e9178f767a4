"""Functions over arrays that several folders need."""
