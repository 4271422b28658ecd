"""All input and output with a cluster, a host or a local process."""
