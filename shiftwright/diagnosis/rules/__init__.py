"""The rules of `diagnose` and the findings pane. Every file here is found by itself, and holds one subject."""
