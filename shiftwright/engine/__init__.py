"""Plans as data, and the one runner that applies them."""
