"""What a plan needs to know about reaching a host."""

from dataclasses import dataclass

from shiftwright.cluster.session import Session
from shiftwright.cluster.sources import Lookup


@dataclass(frozen=True)
class SshCommand:
    words: tuple[str, ...]  # what the operator would type to log in, up to and with the destination
    is_root: bool
    has_api: bool


@dataclass(frozen=True)
class HowToReach(Lookup[SshCommand]):
    """The `ssh` command for a host. Worked out from the settings alone; nothing is sent to the host."""

    host: str

    async def look_up(self, session: Session) -> SshCommand:
        destination, route = await session.hosts.destination(self.host), await session.hosts.route(self.host)
        login = destination.login
        config = session.options.ssh_config  # whole, as the detached runner gets it: a step's state holds these words
        given = {"-F": config and config.absolute(), "-p": login.port, "-i": login.key_file}
        options = [word for option, value in given.items() if value for word in (option, str(value))]
        address = route.hostname if route.other_hostname else login.address
        named = f"{route.user}@{address}" if login.user or destination.usual_user else address
        words = ("ssh", *options, *login.ssh_args, *(["--"] if named.startswith("-") else []), named)
        return SshCommand(words, route.user == "root", session.target is not None)

    def __str__(self) -> str:
        return f"the SSH settings of {self.host}"


@dataclass(frozen=True)
class LogIn(Lookup[bool]):
    """True once the login works, and sudo too if `root`. Otherwise it cannot be read, and the finding says why."""

    host: str
    root: bool

    async def look_up(self, session: Session) -> bool:
        await session.hosts.connect(self.host, root=self.root)
        return True

    def __str__(self) -> str:
        return f"a login to {self.host}"


@dataclass(frozen=True)
class SudoNeedsTerminal(Lookup[bool]):
    host: str

    async def look_up(self, session: Session) -> bool:
        return await session.hosts.connect(self.host, root=True)

    def __str__(self) -> str:
        return f"what sudo wants on {self.host}"
