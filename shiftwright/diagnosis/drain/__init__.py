"""Whether a node can be drained, and where its pods would go."""
