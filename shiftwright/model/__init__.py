"""The vocabulary of every layer: findings, addresses, snapshots, selectors, quantities and redaction."""
