"""Data files: style sheets and the practice clusters."""
