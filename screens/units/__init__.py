"""What systemd is doing on the hosts, live."""
