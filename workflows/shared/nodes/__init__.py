"""What the workflows share that take nodes out of a cluster."""
