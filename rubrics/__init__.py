"""Built-in rubrics, one YAML file a domain."""
