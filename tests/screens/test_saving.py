import stat

from shiftwright.screens import saving


async def test_a_script_saved_from_the_app_is_private(tmp_path, monkeypatch):
    async def typed(*_):
        return str(tmp_path / "plan.sh")

    monkeypatch.setattr(saving, "shown", typed)
    monkeypatch.setattr(saving, "Typed", lambda *_, **__: None)  # an input needs a running app
    await saving.save_as(None, "script", "plan.sh", "oc version\n")
    assert stat.S_IMODE((tmp_path / "plan.sh").stat().st_mode) == 0o600
