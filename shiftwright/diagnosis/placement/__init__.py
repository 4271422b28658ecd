"""Where the platform's own components run, and whether they can run somewhere else."""
