"""Every kind of change that a step can make."""
