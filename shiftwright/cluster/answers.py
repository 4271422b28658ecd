"""Questions that only the operator can answer. Answers stay in memory."""

import asyncio
from collections.abc import Awaitable, Callable
from dataclasses import dataclass

from shiftwright.model.finding import Finding, Problem, Severity, declare

NEEDS_ANSWER = declare("needs-answer", "A question or a password prompt has no answer yet.")


@dataclass(frozen=True)
class Question:
    """Free text, a secret, or one of `choices`, of which the first is the safe one."""

    key: str
    prompt: str
    choices: tuple[str, ...] = ()
    secret: bool = False


class NeedsAnswer(Problem):
    """Nobody is there to answer, or they declined to."""

    def __init__(self, question: Question) -> None:
        fix = "Run this in a terminal, where shiftwright can ask."
        super().__init__(Finding(NEEDS_ANSWER, Severity.UNKNOWN, question.key, question.prompt, fix=fix))
        self.question = question


Prompt = Callable[[Question], Awaitable[str | None]]


class Answers:
    """Asks each question once, one at a time, through whichever prompt the front end has."""

    def __init__(self, known: dict[str, str] | None = None, prompt: Prompt | None = None) -> None:
        self.known = dict(known or {})
        self.prompt = prompt
        self._declined: set[str] = set()
        self._turn = asyncio.Lock()
        self._asking: asyncio.Future[str | None] | None = None

    async def get(self, question: Question) -> str:
        if question.key not in self.known:
            async with self._turn:
                await self._ask(question)
        if question.key not in self.known:
            raise NeedsAnswer(question)
        return self.known[question.key]

    async def decide(self, question: Question) -> str:
        """A choice that counts once. The first, safe choice raises NeedsAnswer, as no answer does."""
        answer = await self.get(question)
        self.forget(question.key)
        if answer not in question.choices[1:]:
            raise NeedsAnswer(question)
        return answer

    def forget(self, key: str) -> None:
        """Have the question asked again when it next comes up."""
        self.known.pop(key, None)
        self._declined.discard(key)

    def decline(self, key: str) -> None:
        """Treat the question as one that the operator chose not to answer."""
        self.known.pop(key, None)
        self._declined.add(key)

    def reopen(self) -> None:
        """Have every declined question asked again when it next comes up."""
        self._declined.clear()

    def close(self) -> None:
        """Cancel the question that is being asked, and ask no others, as nobody is there any more."""
        self.prompt = None
        if self._asking:
            self._asking.cancel()

    async def _ask(self, question: Question) -> None:
        if self.prompt is None or question.key in self.known or question.key in self._declined:
            return
        self._asking = asking = asyncio.ensure_future(self.prompt(question))
        try:
            await asyncio.wait([asking])
        finally:
            asking.cancel()
        if asking.cancelled() or (answer := asking.result()) is None:
            self._declined.add(question.key)
        else:
            self.known[question.key] = answer
