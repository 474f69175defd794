"""A gateway's view of the hosts: one for each CPU of each node that Ray says is alive."""

import asyncio
import logging
from collections.abc import Callable
from time import monotonic
from typing import Any, NamedTuple

import ray
from ray.exceptions import RayError
from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

from hitgrid.cluster.actor import HostActor, HostSettings
from hitgrid.cluster.calling import Caller
from hitgrid.cluster.directory import Directory
from hitgrid.cluster.links import Invitation
from hitgrid.cluster.tenancy import TERM_SECONDS
from hitgrid.errors import HitgridError
from hitgrid.hosting.background import in_background
from hitgrid.version import VERSION

_LOOK_SECONDS = 0.5
_ACTOR: Any = ray.remote(  # type: ignore[call-overload]
    lifetime="detached",  # hosts outlive the gateway that started them
    num_cpus=1,
    max_restarts=-1,
    max_task_retries=0,  # Ray's retries are at-least-once
    max_concurrency=1 << 20,  # event readers wait in there; a host bounds its own queues
    enable_task_events=False,
)(HostActor)

_log = logging.getLogger(__name__)


class Member(NamedTuple):
    """The two ways to a host."""

    actor: Any
    """Ray's handle to its `HostActor`."""
    caller: Caller


class Members:
    """Belongs to the event loop."""

    def __init__(self, directory: Directory, settings: HostSettings) -> None:
        self.reachable: dict[str, Member] = {}
        """The hosts that have answered since they last failed, by name."""
        self._directory, self._settings = directory, settings
        self._callers: dict[str, Caller] = {}
        """Also of those whose terms have lapsed, which may yet answer the calls that they have."""
        self._greetings: dict[str, asyncio.Task[None]] = {}
        self._well_until = 0.0
        self._complaints: set[str] = set()

    @property
    def is_well(self) -> bool:
        """Whether Ray, the database and some host have all answered of late."""
        return monotonic() < self._well_until

    def suspect(self, name: str, member: Member) -> None:
        """Send a host nothing until it answers again: a write sent now would be left in doubt."""
        if self.reachable.get(name) is member:
            del self.reachable[name]

    async def watch(self, on_well: Callable[[], None]) -> None:
        """Keep up with the cluster, until cancelled."""
        while True:
            try:
                nodes, in_term = await in_background(self._look)
            except (HitgridError, RayError) as error:
                self._complain(str(error))
            else:
                self._follow(nodes, in_term)
                if self.reachable:
                    self._well_until = monotonic() + TERM_SECONDS
                    on_well()
            await asyncio.sleep(_LOOK_SECONDS)

    def _look(self) -> tuple[dict[str, str], set[str]]:
        nodes = {
            f"host-{node['NodeID']}-{number}": node["NodeID"]
            for node in ray.nodes()  # type: ignore[no-untyped-call]
            if node["Alive"]
            for number in range(int(node["Resources"].get("CPU", 0)))
        }
        return nodes, self._directory.review(nodes)

    def _follow(self, nodes: dict[str, str], in_term: set[str]) -> None:
        for name in self._callers.keys() - nodes.keys():
            self._callers.pop(name).link.close()
        for name, member in list(self.reachable.items()):
            if not (name in nodes and name in in_term and member.caller.link.is_open):
                del self.reachable[name]
        for name in nodes.keys() - self.reachable.keys() - self._greetings.keys():
            self._greetings[name] = asyncio.create_task(self._greet(name, nodes[name]))
        if not nodes:
            self._complain("the cluster has no host; add one with `hitgrid node`")

    async def _greet(self, name: str, node: str) -> None:
        try:
            actor = await in_background(lambda: self._find_or_start(name, node))
            answer = await actor.greet.remote()
            if isinstance(answer, HitgridError):
                self._complain(f"{name} cannot start: {answer.detail}")
                return
            if answer != (VERSION, self._settings):
                kept = f"keeps its version and limits until its node restarts: {answer}"
                self._complain(f"{name} {kept}")
            if not hasattr(actor, "invite"):
                self._complain(f"{name} is of an older hitgrid; restart its node")
            elif invitation := await actor.invite.remote():
                self.reachable[name] = Member(actor, await self._caller_to(name, invitation))
        except (RayError, OSError, ValueError) as error:  # the last if it dies during the look-up
            self._complain(f"{name} does not answer: {' '.join(str(error).split())}")
        finally:
            del self._greetings[name]

    async def _caller_to(self, name: str, invitation: Invitation) -> Caller:
        if old := self._callers.get(name):
            if old.invitation == invitation and old.link.is_open:
                return old
            old.link.close()
        self._callers[name] = caller = await Caller.connect(invitation)
        return caller

    def _find_or_start(self, name: str, node: str) -> Any:
        # A host ends with its node. Its worlds then spread over hosts that are already warm.
        on_node = NodeAffinitySchedulingStrategy(node, soft=False)
        actor = _ACTOR.options(name=name, get_if_exists=True, scheduling_strategy=on_node)
        return actor.remote(name, self._settings)

    def _complain(self, message: str) -> None:
        """Once a minute at most."""
        if message not in self._complaints:
            self._complaints.add(message)
            asyncio.get_running_loop().call_later(60, self._complaints.discard, message)
            _log.warning("%s", message)
