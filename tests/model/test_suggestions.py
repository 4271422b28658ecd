"""A suggested command goes where the session went."""

import pytest

from shiftwright.model import suggestions

OPTIONS = "--context prod -i 'my hosts'"


@pytest.mark.parametrize(
    "advice",
    [
        "Start it: shiftwright run repair-units --set host=n1.example.com{}",
        "Fix it: shiftwright run fix-service --set 'selector=a. b'{}\nThen: shiftwright diagnose{}",
        "`shiftwright diagnose hosts{}` reads its journal.",
        "Look: shiftwright diagnose machines{}. Or wait.",
        "See the inputs with: shiftwright workflows",
    ],
)
def test_each_command_gets_the_options(advice, monkeypatch):
    monkeypatch.setattr(suggestions, "_options", [("--context", "prod"), ("-i", "my hosts")])
    assert suggestions.with_options(advice.replace("{}", "")) == advice.replace("{}", f" {OPTIONS}")


def test_an_option_is_not_given_twice(monkeypatch):
    monkeypatch.setattr(suggestions, "_options", [("--ssh-nodes",)])
    assert suggestions.with_options("shiftwright diagnose hosts --ssh-nodes").count("--ssh-nodes") == 1
