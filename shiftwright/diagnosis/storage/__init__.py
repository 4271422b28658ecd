"""What the rules need to know about PVCs: why one is not bound, who uses it, and the pods of its driver."""
