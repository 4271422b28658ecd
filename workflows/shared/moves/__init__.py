"""The one mechanism behind the workflows that move a component to other nodes."""
