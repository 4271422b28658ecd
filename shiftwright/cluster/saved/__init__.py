"""Saved objects: what `--from` reads and `--save` writes."""
