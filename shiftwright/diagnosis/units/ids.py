"""Finding ids that several modules make."""

from shiftwright.model.finding import declare

UNIT_CONFIG_BROKEN = declare(
    "unit-config-broken",
    "A unit's configuration is not valid YAML, or systemd rejects its unit file. A warning while the unit still runs.",
)
UNIT_FAILED = declare(
    "unit-failed", "A unit has failed or is in a crash loop. The finding gives the first error of its last start."
)
