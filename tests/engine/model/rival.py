"""The second actor."""

from tests.engine.model.plans import CACHE, random_fields
from tests.engine.model.world import KEYS, NAMES

DEEDS = ("edit", "edit", "revert", "forestall", "delete", "recreate", "recreate", "match", "pod", "csr")


def meddle(world, random, past, wanted):
    """Do one thing. `past` and `wanted` hold fields by address: as they have been, and as the plan would set them."""
    deed, everywhere = random.choice(DEEDS), [world.at(name) for name in NAMES]
    at = random.choice(sorted(wanted) if wanted and random.random() < 0.7 else everywhere)
    thing = world.things.get(at)
    if deed in ("pod", "csr"):
        _meddle_with_node(world, random, deed)
    elif thing is None:
        known = [*past.get(at, ()), *wanted.get(at, ()), random_fields(world, random) | CACHE]
        world.create(at, {key: value for key, value in random.choice(known).items() if value})
    elif deed == "revert":
        world.patch(at, dict.fromkeys(thing.fields) | random.choice(past[at]) or CACHE)
    elif deed == "forestall" and wanted.get(at):
        world.patch(at, random.choice(wanted[at]))
    elif deed == "match":
        world.patch(at, CACHE)
    elif deed in ("delete", "recreate"):
        world.delete(at)
        if deed == "recreate":
            world.create(at, random.choice([thing.fields, random_fields(world, random)]))
    else:
        world.patch(at, {random.choice([*(f"data.{key}" for key in KEYS), "labels.kind"]): world.new("theirs")})


def _meddle_with_node(world, random, kind):
    if (there := sorted(at for at in world.things if kind in at)) and random.random() < 0.4:
        world.delete(at := random.choice(there))
        if kind == "pod":
            world.add_pod(at.rpartition("/")[2], random.choice([world.things[at].owner, None]))
    elif kind == "csr":
        world.add_request(honest=random.random() < 0.5)
    else:
        owner = random.choice(["first", None])
        world.add_pod(world.new("web-" if owner else "bare"), owner)
