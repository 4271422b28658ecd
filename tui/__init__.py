"""The Textual app: wiring, keys and terminal set-up."""
