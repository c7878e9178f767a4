"""From corpus.yaml to checked rows: settings, rubric, table reading, rules and adapters."""
