"""The log behind an object: a pod's own, that of a workload's failing pod, or a saved journal."""

from functools import partial
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType

from shiftwright.model.finding import Problem, Ref
from shiftwright.model.sources import NodeLog
from shiftwright.screens.objects.log_choice import pods_behind
from shiftwright.screens.objects.pod_log import PodLog
from shiftwright.screens.objects.reading import absence, keep_reading, read_object, title_of
from shiftwright.screens.page import Page
from shiftwright.screens.shell import OpenObject

_REREAD_SECONDS = 3


class LogPage(Page):
    ABOUT = (
        "The end of the log, and each new line. Of several pods, a failing one comes first. For a container in a "
        "crash loop the previous run comes first, if that holds the error. Lines that report errors are red."
    )
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("enter", "pod", "open the pod"),
        Binding("o", "other", "other pod", tooltip="the log of the next pod"),
    ]

    def __init__(self, ref: Ref) -> None:
        super().__init__()
        self._ref, self._log = ref, PodLog()
        self._pods: list[Ref] = []  # the first is on show

    def body(self) -> ComposeResult:
        yield self._log

    def on_mount(self) -> None:
        if self._ref.kind == "Unit":
            host, _, unit = self._ref.name.partition("/")
            self._log.show_saved(f"journal of {unit} on {host}", NodeLog(host, unit))
        else:
            self._log.say(self._about, "Reading…", state="loading")
            self.shell.work(self, self._find_pods, group="pod", failed=self._log.fail)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return {"other": len(self._pods) > 1, "pod": bool(self._pods) and self._ref.kind != "Pod"}.get(action, True)

    def action_pod(self) -> None:
        self.post_message(OpenObject(self._pods[0]))

    def action_other(self) -> None:
        self._pods.append(self._pods.pop(0))
        self._follow()

    @property
    def _about(self) -> str:
        return f"log of {title_of(self._ref)}"

    async def _find_pods(self) -> None:
        ref = self._ref
        if (obj := await read_object(self.shell, ref)) is None:
            self._log.say(self._about, absence(ref))
        elif pods := await self.shell.reader.evaluate(partial(pods_behind, ref=ref, obj=obj)):
            self._pods = [Ref.of("Pod", pod) for pod in pods]
            self._log.remark = f"of {len(pods)} pods" if len(pods) > 1 else ""
            self.refresh_bindings()
            self._follow()
        else:
            who = "The machine-config controller" if ref.kind == "MachineConfigPool" else title_of(ref)
            self._log.say(self._about, f"{who} has no pods, so there is no log. Its page has its events.")

    def _follow(self) -> None:
        job = partial(keep_reading, self.shell, self, self._read_pod, _REREAD_SECONDS)
        self.shell.work(self, job, group="pod", failed=self._log.fail)

    async def _read_pod(self) -> None:
        try:
            pod = await read_object(self.shell, self._pods[0])
        except Problem:
            self._log.mark_stale()
        else:
            if pod:
                await self._log.show_pod(pod)
            else:
                self._log.mark_deleted()
