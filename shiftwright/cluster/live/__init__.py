"""Watches, and rules that are kept current."""
