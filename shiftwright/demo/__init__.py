"""The practice cluster: scripted servers for the unchanged app."""
