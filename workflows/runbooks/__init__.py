"""A team's own procedures, as YAML: read, checked, and turned into an ordinary workflow."""
