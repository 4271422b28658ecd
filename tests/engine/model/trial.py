"""One seed: a run and its undo, with an operator, a second actor and kills, all drawn from the seed."""

import os
from contextlib import suppress
from random import Random

from shiftwright.cluster.answers import Answers
from shiftwright.cluster.options import Options
from shiftwright.cluster.session import Session
from shiftwright.engine.journal.file import Journal
from shiftwright.engine.journal.run_state import read_run
from shiftwright.engine.lock import ClusterLock
from shiftwright.engine.planner import PlanOptions, make_plan, waived
from shiftwright.engine.run.launch import approve
from shiftwright.engine.run.runner import Runner, RunOptions
from shiftwright.engine.run.step_runner import StepRunner
from shiftwright.engine.run.undo import plan_undo
from shiftwright.model.finding import Severity
from tests.engine.model.oracle import Oracle, asked_of
from tests.engine.model.plans import QUESTION, RandomPlan, populate
from tests.engine.model.rival import meddle
from tests.engine.model.world import World
from tests.engine.scenario import Nothing

MOST_RUNNERS = 20  # of one run


class Killed(BaseException):
    """Ends the runner, which then can neither journal nor free the lock."""


class Trial:
    """Every fourth seed has no second actor."""

    def __init__(self, plane, seed):
        self.random, self.story, self.world = Random(seed), [], World(plane)
        self.is_alone = seed % 4 == 0
        self.meddling = 0 if self.is_alone else self.random.choice([0.02, 0.05, 0.12])
        self.killing = self.random.choice([0, 0.04, 0.1])
        self.session = Session(Options(plane.kubeconfig()), Answers())
        self.judge, self.journal, self.is_dead, self.kills = None, None, False, 0
        self.intended, self.asked, self.at_the_end = None, {}, None

    async def play(self, monkeypatch):
        with self.world as world:
            populate(world, self.random)
            self.plan = RandomPlan(world, self.random)
            for gate in self.plan.gates:
                world.create(gate, {})
            world.changes()
            self.oracle = Oracle(world, self.plan.changes)
            self.story += [f"at first, {at} is {thing}" for at, thing in world.things.items()]
            self._intercept(monkeypatch)
            async with self.session:
                await self._run()
                await self._undo(self.journal)

    async def _run(self):
        self.judge = self.oracle.by_run
        plan = await make_plan(self.session, self.plan.workflow, Nothing(), PlanOptions(frozenset({"pod-unmanaged"})))
        assert not plan.blocked, plan.findings
        self.oracle.plan_text = plan.text
        if state := await self._apply(plan):
            self.oracle.run_is_done(self.at_the_end, {finding.subject for finding in state.findings})

    async def _undo(self, journal):
        self.judge = self.oracle.by_undo
        for _ in range(2):
            self._meddle(0.5)
            plan = await plan_undo(self.session, journal, self.plan.find, PlanOptions())
            if plan.blocked:
                self.story.append(f"the undo is blocked: {[finding.summary for finding in plan.findings]}")
                assert not self.is_alone, "the undo is blocked, though nobody else has written"
                if self.random.random() < 0.3 or (plan := waived(plan, frozenset({"drift", "not-found"}))).blocked:
                    continue
            before = self.world.things
            if await self._apply(plan):
                self.oracle.undo_is_done(self.at_the_end if plan.steps else before)
                if self.is_alone:
                    things = self.oracle.start.items()
                    self.oracle.start = {at: thing for at, thing in things if at not in self.plan.gates}
                    self.oracle.all_is_as_at_the_start(self.world.things)
            if read_run(self.journal).status == "done":
                return
            self.world.api("DELETE", "/api/v1/namespaces/kube-system/configmaps/shiftwright-lock")

    async def _apply(self, plan):
        """Approve the plan, and resume it until it is done or given up. The state, if done and verified."""
        text = "\n".join([plan.text, *(finding.summary for finding in plan.findings)])
        self.story.append(f"the operator approves {plan.title}:\n{text}")
        self.oracle.agreed.append((text, self.world.things))
        self.journal, claim = approve(self.session, plan, unattended=self.random.random() < 0.5)
        claim.close()
        known, self.kills, failures = {}, 0, 0
        for _ in range(MOST_RUNNERS):
            self._meddle(0.3)
            state = await self._resume(known)
            errors = [finding for finding in state.findings if finding.severity is Severity.ERROR]
            self.story.append(f"the run is {state.status}: {[finding.summary for finding in state.findings]}")
            if state.status == "done":
                assert not (self.is_alone and errors), "errors remain, though nobody else has written"
                return None if errors else state
            assert not (self.is_alone and state.status == "failed"), "it failed, though nobody else has written"
            failures += state.status == "failed"
            if not self.is_alone and (failures > 2 or self.random.random() < 0.07):
                return None
            is_answered = state.status != "interrupted" and state.question and self.random.random() < 0.8
            known = {state.question.key: self._agree(state.question)} if is_answered else {}
        assert not self.is_alone, "it never ended, though nobody else has written"
        return None

    async def _resume(self, known):
        self.session.answers, self.is_dead = Answers(known, self._prompt), False
        with self.journal.take_runner_lock(), suppress(Killed):
            await Runner(self.session, self.journal, self.plan.find, RunOptions(), lambda *_: None).run()
        self._account()
        return read_run(self.journal)

    async def _prompt(self, question):
        self.story.append(f"the run asks: {question.prompt}")
        self.asked[question.key] = question.prompt, self.world.things
        self._meddle(0.4)
        return self._agree(question) if self.random.random() < 0.6 else None

    def _agree(self, question):
        is_expected = question.prompt == QUESTION or question.prompt.count("[") == question.prompt.count("[pod-un") > 0
        assert is_expected or not self.is_alone, "a needless question, as nobody else has written"
        self.story.append(f"the operator answers {question.choices[-1]}")
        self.oracle.agreed.append(self.asked[question.key])
        return question.choices[-1]

    def _intercept(self, monkeypatch):
        append, release, rest = Journal.append, ClusterLock.release, StepRunner.sleep

        def eventful_append(journal, record):
            if record.event == "approved" and "/" not in journal.run:
                return append(journal, record)
            self._account()
            if record.event == "ended":
                self.at_the_end = self.world.things
            self._moment()
            append(journal, record)
            self.story.append(f"    {journal.run.partition('/')[2]} {record.event} {getattr(record, 'step', -1) + 1}")
            if record.event in ("intent", "applied", "failed", "skipped"):
                title = journal.records()[0].steps[record.step].title if record.event == "intent" else None
                self.intended = self.plan.by_title.get(title)
            return self._moment()

        async def release_if_alive(lock):
            return [] if self.is_dead else await release(lock)

        async def eventful_rest(performer, seconds):
            """Time does not pass. What a step waits for comes about, or the operator stops the run."""
            if seconds and self.random.random() < 0.2:
                self.journal.ask_to_stop()
            elif seconds:
                self._meddle(0.4)
                for condition in performer.plan.until:
                    if str(condition.gone) in self.plan.gates:
                        self.world.delete(str(condition.gone))
                self.world.changes()
            await rest(performer, 0)

        monkeypatch.setattr(Journal, "append", eventful_append)
        monkeypatch.setattr(ClusterLock, "release", release_if_alive)
        monkeypatch.setattr(StepRunner, "sleep", eventful_rest)
        monkeypatch.setattr(os, "fsync", lambda _: None)  # no power is lost here

    def _moment(self):
        """Just before a journal line, or just after."""
        if self.is_dead:
            raise Killed
        self._meddle(self.meddling)
        if self.kills < 4 and self.random.random() < self.killing:
            self.is_dead, self.kills = True, self.kills + 1
            self.story.append("the runner is killed")
            if asked := asked_of(self.intended):
                self.oracle.in_doubt.add(asked[0])
            raise Killed

    def _account(self):
        """Judge what the engine has written since the last moment."""
        if paths := self.world.engine_wrote():
            assert all(f"/{self.world.ns}/" in path or path.split("?")[0].endswith("/approval") for path in paths), (
                paths
            )
            for at, old, new in self.world.changes():
                self.story.append(f"the engine changes {at} from {old} to {new}")
                self.judge(at, old, new)

    def _meddle(self, chance):
        if not self.is_alone and self.random.random() < chance:
            meddle(self.world, self.random, self.oracle.past, {at: f for at, f in self.oracle.wanted.items() if f})
            for at, old, new in self.world.changes():
                self.story.append(f"someone changes {at} from {old} to {new}")
                self.oracle.by_rival(at, old, new)
