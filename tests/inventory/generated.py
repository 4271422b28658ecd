"""Random inventories, from a seed. The few names collide often, which is what puts precedence to the test."""

import yaml

GROUPS = ["OSEv3", "masters", "nodes", "etcd", "infra", "Zone_a", "b2"]
PATTERNS = [
    *("m1", "m2.example.com", "n1", "n2", "192.0.2.7", "m1:2222", "n2:22", "odd_:22", "n[3:1]"),
    *("n[1:3]", "n[01:10:4].example.com", "r[a:c]-[1:2]", "n[:2]", "x[y:B]", "192.0.2.[6:8]:2200", "n[1:2]:23"),
    *("2001:db8::1", "[2001:db8::2]:2022", "[2001:db8::[a:b]]:22", "[m1]:24", "[1:2]n", "[a:b].x:25"),
]
NAMES = ["ansible_user", "ansible_port", "size", "labels"]
ON_HOST_LINES = [
    *("root", "3.10", '"3.10"', "\"'3.10'\"", "v3.10", "True", "true", "None", "010", "0x1f", "1_000", "-4", "1e3", ""),
    *("'a b'", '"a # b"', r"a\ b", "a=b", "a#b", "[1,2]", "(1,2)", "\"{'a': ['b', 1]}\"", "'{\"a\": true}'", "é"),
]
IN_VARS = [*ON_HOST_LINES, "a b", "root # note", "5 # note", "{'a': 'b c'}", "'open", "a ; b"]
IN_YAML = ["root", 3.1, "3.10", True, "true", None, 8, [1, "a"], {"a": {"b": 1}}, "a # b", ""]
FAULTS = [
    *("h word", "h ; note", "h a='open", "h[1:]", "h[01:100]", "h[c:a]", "h[1:2", "h[1:3:0]", "h:", "h a={'b': 1}"),
    *("[a b]", "[a:kids]", "[lost:vars]", "[a:children]\nlost", "[a:children]\na", "[a]\n[a:vars]\nword", "[a] ; note"),
]


def write_inventory(random, folder):
    """Write one, and give the path to hand to -i."""
    folder.mkdir()
    form = random.choice(["ini", "ini", "ini", "yaml", "folder"])
    if form != "yaml":
        (folder / "hosts").write_bytes(_ini(random).encode())
    if form != "ini":
        (folder / "more.yml").write_text(yaml.safe_dump({"all": _yaml_group(random, GROUPS)}, sort_keys=False))
    for kind, names in (("group_vars", [*GROUPS, "all", "ungrouped"]), ("host_vars", ["m1", "n1", "n2"])):
        for name in random.sample(names, random.randrange(3)):
            for ending in random.sample(["", ".yml", ".yaml"], 2) if random.random() < 0.7 else ["/b.yml", "/a/c"]:
                file = folder / kind / (name + ending)
                file.parent.mkdir(parents=True, exist_ok=True)
                file.write_text(yaml.safe_dump(_variables(random)))
    return {"ini": folder / "hosts", "yaml": folder / "more.yml", "folder": folder}[form]


def _ini(random):
    order = random.sample(GROUPS, len(GROUPS))
    sections = []
    for index, group in enumerate(order):
        sections += [[f"[{group}]", *_host_lines(random)] for _ in range(random.choice([1, 1, 2]))]
        if children := [child for child in order[index + 1 :] if random.random() < 0.25]:
            sections.append([f"[{group}:children] # note", *children])
    for group in random.sample([*GROUPS, "all"], 5):
        lines = [f"{name}{random.choice(['=', ' = '])}{random.choice(IN_VARS)}" for name in random.sample(NAMES, 2)]
        priority = [f"ansible_group_priority={random.randrange(4)}"] * (random.random() < 0.3)
        sections.append([f"[{group}:vars]", *lines, *priority])
    random.shuffle(sections)
    if random.random() < 0.2:
        sections.append(["[faulty]", random.choice(FAULTS)])
    lines = [*_host_lines(random), *(line for section in sections for line in section)]
    end = random.choice(["\n", "\r\n"])
    after = ["", "", " ", "\t", end, f"{end}; note", f"{end} # note"]
    return end.join(random.choice(["", "", "  ", "\t"]) + line + random.choice(after) for line in lines)


def _host_lines(random):
    for pattern in random.sample(PATTERNS, random.randrange(3)):
        words = [f"{name}={random.choice(ON_HOST_LINES)}" for name in random.sample(NAMES, random.randrange(3))]
        yield random.choice([" ", "\t"]).join([pattern, *words, random.choice(["", "# it's a note"])])


def _yaml_group(random, below):
    chosen = sorted(random.sample(range(len(below)), min(len(below), random.randrange(4))))
    parts = {
        "hosts": {pattern: _variables(random) or None for pattern in random.sample(PATTERNS, random.randrange(1, 3))},
        "vars": _variables(random),
        "children": {below[index].lower() + "_y": _yaml_group(random, below[index + 1 :]) for index in chosen},
    }
    return dict(random.sample(list(parts.items()), 3))


def _variables(random):
    return {name: random.choice(IN_YAML) for name in random.sample(NAMES, random.randrange(3))}
