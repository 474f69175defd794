"""Worlds spread over the actors of a Ray cluster. Needs the `cluster` extra.

Ray says which nodes there are, and starts and restarts the hosts on them. The database says which
host has a world. Gateways only look both up, so they cannot disagree.
"""

import os

# Ray reads these when it is imported, and the processes that it starts inherit them.
os.environ["RAY_AUTH_MODE"] = "token"
os.environ["RAY_USAGE_STATS_ENABLED"] = "0"
# Despite its name, this is what keeps every process from finding its own address by asking for a
# route to a public DNS server. Each is told its address instead: see node.py.
os.environ["RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER"] = "0"
# Otherwise a gateway answers SIGTERM with a stack trace.
os.environ["RAY_DISABLE_FAILURE_SIGNAL_HANDLER"] = "1"
# Hosts are the service, not background work. They also never finish, so draining would only wait.
os.environ.setdefault("RAY_worker_niceness", "0")
os.environ.setdefault("RAY_GRACEFUL_SHUTDOWN_DRAIN_TIMEOUT_S", "0")
# A node counts as dead after five failed checks. At Ray's own pace, that takes 15 s to a minute.
os.environ.setdefault("RAY_health_check_period_ms", "1000")
os.environ.setdefault("RAY_health_check_timeout_ms", "3000")
