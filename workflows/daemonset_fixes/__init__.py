"""The fixes of diagnose-daemonset: which are on offer, and what the chosen ones would bring about."""
