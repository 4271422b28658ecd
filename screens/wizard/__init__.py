"""The one wizard that serves every workflow: inputs, checks, plan, run."""
