"""Checks and steps that several workflows use."""
