"""Finding ids that several modules make."""

from shiftwright.model.finding import declare

UNIT_CONFIG_BROKEN = declare(
    "unit-config-broken",
    "A unit's configuration does not parse, or systemd rejects its unit file. A warning while the unit still runs.",
)
UNIT_FAILED = declare(
    "unit-failed", "A unit has failed or is in a crash loop. The finding gives the fatal line of its last start."
)
UNIT_MASKED = declare("unit-masked", "A unit that the host needs is masked. A warning while it still runs.")
