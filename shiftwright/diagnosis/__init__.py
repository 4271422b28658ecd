"""Rules from a snapshot to findings. No I/O, no clock, no await."""
