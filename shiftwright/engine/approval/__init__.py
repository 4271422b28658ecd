"""Changes that are approved beforehand or go through Git: saved plans, exports, and verifying them."""
