"""Starting add-node from the app, by keyboard."""

_TYPED = ("count", "labels", "playbook_dir")


def start_add_node(terminal, **answers):
    terminal.walk(("", "Add a node"), (":", "Commands"))
    terminal.type("add-node")
    terminal.press("Enter")
    for field in ("machineset", "count", "host", "addresses", "labels", "node_group", "playbook_dir"):
        terminal.wait_for(f"─ {field} ─", *["Up/Down"] * (field not in _TYPED))
        if answer := str(answers.get(field, "")):
            terminal.type(answer)
            terminal.wait_for(answer[-9:])
        terminal.press("Enter")
    terminal.wait_for("[Checks]", "is ready", seconds=400)
    terminal.walk(("Enter", "[Plan]"), ("Enter", "Apply this to"), ("y", "[Run]"))
