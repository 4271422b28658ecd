"""Reading inventories and running playbooks."""
