"""The read-only monitor: live panes side by side, for a tmux window that stays open."""
