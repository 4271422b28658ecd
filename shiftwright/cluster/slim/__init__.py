"""Decoding only some fields of API objects, to save memory."""
