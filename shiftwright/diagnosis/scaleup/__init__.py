"""Adding hosts to OpenShift 3: what each release needs, what stands in the way, and why a playbook failed."""
