"""The widgets for API objects: a live table of them, and the page of one."""
