"""`report --bundle`: what goes into a paper, and a corpus from which anyone gets the same figures."""
