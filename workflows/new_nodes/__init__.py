"""The routes of add-node. Each has `problems`, `rivals` and `steps`."""
