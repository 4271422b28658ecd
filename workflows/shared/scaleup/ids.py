"""Finding ids that several modules make."""

from shiftwright.model.finding import declare

INVENTORY_NOT_EDITABLE = declare("inventory-not-editable", "TODO")
