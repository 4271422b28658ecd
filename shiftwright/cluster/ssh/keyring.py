"""The operator's keys: files, their certificates, and the agent."""

import asyncio
from collections import defaultdict
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager, suppress
from copy import copy
from dataclasses import dataclass, field
from pathlib import Path

import asyncssh
from asyncssh import SSHCertificate, SSHKey, SSHKeyPair

from shiftwright.cluster.answers import Answers, NeedsAnswer, Question
from shiftwright.cluster.ssh.failures import SSH_KEY_LOCKED, HostFailure, Unanswered
from shiftwright.cluster.ssh.route import Route

_AGENT_SECONDS = 5
_PASSPHRASE_TRIES = 3


@dataclass
class Offer:
    """The keys for one login, in the order in which they are tried."""

    pairs: list[SSHKeyPair] = field(default_factory=list)
    locked: list[Path] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


class Keyring:
    """Reads each key once. A decrypted key stays in memory."""

    def __init__(self, answers: Answers) -> None:
        self._answers = answers
        self._keys: dict[Path, SSHKey] = {}
        self._turns: defaultdict[Path, asyncio.Lock] = defaultdict(asyncio.Lock)

    @asynccontextmanager
    async def offer(self, route: Route) -> AsyncIterator[Offer]:
        """The keys to try.

        The route's own keys come before the agent's others, since a server allows only six tries.
        """
        offer, agent = Offer(), asyncssh.SSHAgentClient(route.agent) if route.agent else None
        try:
            held = await _agent_keys(agent, offer) if agent else []
            certificates = _certificates(route)
            for path in route.key_files:
                offer.pairs += await self._pairs(path, held, offer)
            offer.pairs += [] if route.identities_only else held
            pairs = [*_certified(offer.pairs, certificates), *offer.pairs]
            offer.pairs = list({pair.public_data: pair for pair in pairs}.values())
            yield offer
        finally:
            if agent:
                agent.close()

    async def unlock(self, path: Path) -> None:
        question = Question(f"passphrase:{path}", f"Passphrase for the SSH key {path}", secret=True)
        fix = f"Add it to an agent with `ssh-add {path}`, or run shiftwright on a terminal, where it can ask."
        locked = HostFailure(SSH_KEY_LOCKED, str(path), f"The SSH key {path} needs its passphrase", fix)
        async with self._turns[path]:
            for _ in range(_PASSPHRASE_TRIES):
                if path in self._keys:
                    return
                try:
                    passphrase = await self._answers.get(question)
                    self._keys[path] = await asyncio.to_thread(asyncssh.read_private_key, path, passphrase)
                except NeedsAnswer:
                    break
                except (ValueError, OSError):
                    self._answers.forget(question.key)
                    question = Question(question.key, f"That did not open {path}. Passphrase", secret=True)
        if path not in self._keys:
            raise Unanswered(question, locked.finding)

    async def _pairs(self, path: Path, held: Sequence[SSHKeyPair], offer: Offer) -> Sequence[SSHKeyPair]:
        public = _public_half(path)
        if in_agent := [pair for pair in held if pair.key_public_data == public]:
            return in_agent
        try:
            if path not in self._keys:
                self._keys[path] = await asyncio.to_thread(asyncssh.read_private_key, path)
        except FileNotFoundError:
            return ()
        except (ValueError, OSError) as error:
            offer.notes.append(f"{path} was not used: {getattr(error, 'strerror', error)}")
            offer.locked += [path] if str(error).startswith("Passphrase") else []
            return ()
        offer.notes.append(f"Offered {path}")
        return asyncssh.load_keypairs([self._keys[path]])


async def _agent_keys(agent: asyncssh.SSHAgentClient, offer: Offer) -> list[SSHKeyPair]:
    try:
        held = list(await asyncio.wait_for(agent.get_keys(), _AGENT_SECONDS))
    except (ValueError, OSError):
        offer.notes.append("The SSH agent does not answer. In tmux, SSH_AUTH_SOCK may be that of an earlier login.")
        return []
    offer.notes.append(f"Keys in the SSH agent: {len(held)}")
    return held


def _public_half(path: Path) -> bytes | None:
    for candidate in (f"{path}.pub", path):
        with suppress(ValueError, OSError):
            return asyncssh.read_public_key(candidate).public_data
    return None


def _certificates(route: Route) -> list[SSHCertificate]:
    """The route's certificates. Read at each login, because they are often short-lived."""
    found = []
    for path in (*route.certificate_files, *(Path(f"{key}-cert.pub") for key in route.key_files)):
        with suppress(ValueError, OSError):
            found.append(asyncssh.read_certificate(path))
    return found


def _certified(pairs: Sequence[SSHKeyPair], certificates: Sequence[SSHCertificate]) -> list[SSHKeyPair]:
    certified = []
    for certificate in certificates:
        for pair in (copy(pair) for pair in pairs if pair.key_public_data == certificate.key.public_data):
            pair.set_certificate(certificate)
            certified.append(pair)
    return certified
