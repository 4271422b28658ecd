"""What repair-units and restart-services share."""
