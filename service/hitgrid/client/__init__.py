"""Worlds on a server, with the library's methods. `blocking` and `asynchronous` do all the I/O."""

from hitgrid.client.asynchronous import AsyncClient, AsyncRemoteWorld
from hitgrid.client.blocking import Client, RemoteWorld

__all__ = ["AsyncClient", "AsyncRemoteWorld", "Client", "RemoteWorld"]
