"""The fixed catalogue of commands that only read a host. Under read-only, hosts see nothing else."""
