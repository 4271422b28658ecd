"""openshift-ansible inventories: bytes in, hosts, variables and findings out."""
