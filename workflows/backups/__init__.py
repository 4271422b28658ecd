"""The parts of backup-control-plane."""
