"""How a finding's row names its object."""

import pytest

from shiftwright.diagnosis.triage import Linked
from shiftwright.model.finding import Ref, Severity
from shiftwright.screens.findings.rows import Layout


def shown(summary, width, name="cart"):
    about = Ref("Service", name, "shop")
    finding = Linked("service-selector", Severity.ERROR, str(about), summary, about=about)
    return " ".join(word for line in Layout.of([finding], width).lines(finding) for word in line.plain.split())


@pytest.mark.parametrize("width", [76, 156])
@pytest.mark.parametrize("summary", ["Service shop/cart has no pod", "Nothing answers"])
def test_the_object_is_named_once(summary, width):
    assert shown(summary, width).count("Service shop/cart") == 1


@pytest.mark.parametrize("width", [76, 156])
def test_a_long_name_is_shown_whole(width):
    name = "cart-of-the-second-storefront-in-the-east"
    assert f"shop/{name}" in shown(f"Service shop/{name} has no pod", width, name)
