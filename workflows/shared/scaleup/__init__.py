"""What add-node and add-master share on OpenShift 3, where the installer's playbooks do the work."""
