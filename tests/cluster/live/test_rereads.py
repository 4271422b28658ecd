"""When the live findings ask again for what no watch follows."""

from types import SimpleNamespace

from aiohttp import web

from shiftwright.cluster.live import live_reader
from shiftwright.cluster.live.shared_watches import Watches
from shiftwright.cluster.options import Options
from shiftwright.cluster.session import Session
from shiftwright.model.sources import ContainerLog
from tests.lab.kubeconfigs import cluster_of, one_login
from tests.lab.relay import status


async def test_the_pauses_for_an_unserved_log_double_and_begin_anew_with_each_outage(api, relay, tmp_path, monkeypatch):
    def rule(cluster):
        return cluster.attempt(cluster.read, ContainerLog("shop", "web-0", "main"))

    async def answer(request):
        if not request.path.endswith("/log"):
            return None
        asked.add(now)
        return web.Response(text="ready\n") if 900 <= now < 1000 else status(500, "connection refused")

    now, asked, relay.fault = 0, set(), answer
    monkeypatch.setattr(live_reader, "time", SimpleNamespace(monotonic=lambda: now))
    kubeconfig = one_login(tmp_path / "kubeconfig", cluster_of(api, server=relay.server))
    async with Session(Options(kubeconfig=kubeconfig)) as session:
        live = live_reader.LiveReader(session, Watches(session), on_loss=lambda: None)
        try:
            while now < 1290:
                await live._round(rule)
                now += 10
        finally:
            live.close()
    assert sorted(asked) == [0, 10, 20, 40, 80, 160, 320, 620, 920, 1220, 1230, 1240, 1260]
