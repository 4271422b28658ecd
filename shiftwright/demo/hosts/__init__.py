"""The practice hosts: a real SSH server in front of a few units, files and a journal. No process is ever started."""
