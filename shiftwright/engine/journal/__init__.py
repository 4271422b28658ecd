"""What is stored about a run, and what is read from that: its state, the history and the report."""
