"""The built-in adapters. They use the interface that any plug-in does."""
