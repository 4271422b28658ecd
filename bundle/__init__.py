"""Builds the offline bundle: `make bundle`."""
