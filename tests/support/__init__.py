"""What tests share: planted corpora, servers on loopback, and stand-ins for reviewers and installed packages."""
