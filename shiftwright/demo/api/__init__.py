"""The practice cluster's API server."""
