"""Applying an approved plan, resuming it and undoing it."""
