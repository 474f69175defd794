"""Worlds on a server, with the library's methods. `blocking` and `asynchronous` do all the I/O."""

from hitgrid.client.asynchronous import AsyncClient
from hitgrid.client.blocking import Client

__all__ = ["AsyncClient", "Client"]
