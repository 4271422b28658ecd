"""One file for each guided operation."""
