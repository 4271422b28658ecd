"""What runs on the hosts, and why a unit does not."""
