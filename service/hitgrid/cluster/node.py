"""`ray start --block`, in a way that calls nothing outside the cluster."""

import socket
from unittest.mock import patch

from ray._private import node, ray_constants, services
from ray.scripts import scripts

from hitgrid.cluster.head import find_head
from hitgrid.errors import HitgridError


def run_node(address: str, *, is_head: bool, hosts: int | None) -> None:
    """Be a node of the cluster whose head is at `host:port`, until a signal comes."""
    head, port = find_head(address)
    own = head if is_head else _own_address_towards(head, port)
    flags = ["--block", f"--node-ip-address={own}", "--num-gpus=0", "--include-log-monitor=false"]
    flags += ["--min-worker-port=0", "--max-worker-port=0"]  # any: nodes may share a machine
    if is_head:
        _check_free(head, port)
        flags += ["--head", f"--port={port}", "--include-dashboard=false", "--disable-usage-stats"]
    else:
        flags += [f"--address={head}:{port}"]
    if hosts is not None:
        flags += [f"--num-cpus={hosts}"]
    # Ray has no flags for these. It would swap a loopback address for a public one. And with the
    # dashboard and statistics off, it still starts a process that asks three clouds' metadata
    # services where it is.
    with (
        patch.object(ray_constants, "ENABLE_RAY_CLUSTER", new=True),
        patch.object(services, "get_node_ip_address", lambda *_: own),
        patch.object(services, "resolve_ip_for_localhost", lambda host: host),
        patch.object(node.Node, "start_api_server", lambda *_, **__: None),
    ):
        try:
            scripts.start.main(flags, standalone_mode=False)
        except ConnectionError as error:
            cause = " ".join(str(error).split())
            raise HitgridError(f"cannot join the cluster at {address}: {cause}") from None


def _own_address_towards(head: str, port: int) -> str:
    try:
        with socket.socket(type=socket.SOCK_DGRAM) as probe:
            probe.connect((head, port))  # which chooses a route, and sends nothing
            return str(probe.getsockname()[0])
    except OSError as error:
        raise HitgridError(f"cannot reach the head node {head}: {error}; check --ray") from None


def _check_free(address: str, port: int) -> None:
    """Ray would take a minute to give up, and not say why."""
    try:
        socket.create_server((address, port)).close()
    except OSError as error:
        raise HitgridError(f"cannot listen: {error}; choose another --ray") from None
