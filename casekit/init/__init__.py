"""Every guess about a user's file, and the writing of corpus.yaml."""
