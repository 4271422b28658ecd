"""Every kind of condition that a step can wait for."""
