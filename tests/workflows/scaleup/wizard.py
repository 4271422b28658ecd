"""Starting add-node from the app, by keyboard."""

_TYPED = ("labels", "playbook_dir")


def start_add_node(terminal, waive=None, **answers):
    """The answers are for exactly the inputs that the release is asked for, in order."""
    terminal.walk(("", "Add a master"), (":", "part of a name"))
    terminal.type("add-node")
    terminal.press("Enter")
    for field in answers:
        terminal.wait_for(f"─ {field} ─", *["Up/Down"] * (field not in _TYPED))
        terminal.type(answer := str(answers[field]))
        terminal.wait_for(answer[-9:])
        terminal.press("Tab")
    if waive:
        terminal.walk(("", "[Checks]", waive), ("w", "> No <"), ("y",))
    terminal.wait_for("[Checks]", "is ready", seconds=400)
    terminal.walk(("Enter", "[Plan]"), ("Enter", "Apply this to"), ("y", "[Run]"))
