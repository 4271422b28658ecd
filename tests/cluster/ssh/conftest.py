import pytest


@pytest.fixture(scope="module")
def host(booted_guest):
    """The guest, put back once for a whole file, whose tests keep out of each other's way."""
    booted_guest.reset()
    return booted_guest
