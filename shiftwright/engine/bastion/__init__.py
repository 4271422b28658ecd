"""Files that a run keeps on the bastion."""
