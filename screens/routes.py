"""Opening the screen that an `Open` message asks for."""

import asyncio
from functools import partial
from typing import Any

from shiftwright.engine.journal.file import Journal
from shiftwright.engine.journal.report import report
from shiftwright.engine.journal.run_state import read_run
from shiftwright.engine.run.takeover import plan_undo_of, require_own_files
from shiftwright.engine.workflow import Workflow
from shiftwright.screens.history import HistoryPage
from shiftwright.screens.report import ReportPage
from shiftwright.screens.run_actions import require_own_inventory
from shiftwright.screens.shell import Open, OpenHistory, OpenReport, OpenRun, OpenUndo, OpenWorkflow, Shell
from shiftwright.screens.wizard.checks import ChecksPage
from shiftwright.screens.wizard.inputs import InputsPage, checks_page
from shiftwright.screens.wizard.run import RunPage
from shiftwright.screens.wizard.stage import enter
from shiftwright.workflows import catalogue


async def open_screen(shell: Shell, request: Open) -> None:
    offered: dict[str, Workflow[Any]] = {workflow.id: workflow for workflow in (await shell.catalogue()).workflows}
    match request:
        case OpenWorkflow():
            workflow = offered.get(request.workflow) or catalogue.find(request.workflow)
            has_inputs = bool(workflow.inputs.form())
            await enter(
                shell, InputsPage(workflow, request.answers) if has_inputs else checks_page(shell, workflow, {})
            )
        case OpenRun():
            state = await asyncio.to_thread(read_run, Journal(request.run))
            ran = None if state.approved.undoes else offered.get(state.approved.workflow)
            await enter(shell, RunPage(state, offered.get(ran.next or "") if ran else None, resume=request.resume))
        case OpenUndo():
            journal = Journal(request.run)
            approved = (await asyncio.to_thread(read_run, journal)).approved
            require_own_inventory(shell, approved)
            await asyncio.to_thread(require_own_files, journal, shell.session.options)
            planner = partial(plan_undo_of, shell.session, journal, catalogue.built_in)
            await shell.push_screen(ChecksPage(f"Undo: {approved.title}", planner))
        case OpenReport():
            await shell.push_screen(ReportPage(request.run, await asyncio.to_thread(report, Journal(request.run))))
        case OpenHistory() if not isinstance(shell.screen, HistoryPage):
            await shell.push_screen(HistoryPage())
