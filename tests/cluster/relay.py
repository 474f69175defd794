"""A network between a store and PostgreSQL that can fail at a chosen moment."""

import socket
import threading
from contextlib import suppress


class Relay:
    """After `cut_at`, the next message that holds the text is the last of its connection."""

    def __init__(self, port):
        self._target, self._listener = port, socket.create_server(("127.0.0.1", 0))
        self.port = self._listener.getsockname()[1]
        self.cuts, self.is_down, self._plan = 0, False, None
        threading.Thread(target=self._accept, daemon=True).start()

    def cut_at(self, text, *, is_delivered, stays_down=False):
        self._plan = text, is_delivered, stays_down

    def close(self):
        self._listener.shutdown(socket.SHUT_RDWR)
        self._listener.close()

    def _accept(self):
        with suppress(OSError):
            while True:
                client, _ = self._listener.accept()
                threading.Thread(target=self._serve, args=[client], daemon=True).start()

    def _serve(self, client):
        is_cut = threading.Event()

        def answer():
            with suppress(OSError):
                while (data := server.recv(1 << 16)) and not is_cut.is_set():
                    client.sendall(data)

        with client, socket.create_connection(("127.0.0.1", self._target)) as server:
            answering = threading.Thread(target=answer, daemon=True)
            answering.start()
            with suppress(OSError):
                while not self.is_down and (data := client.recv(1 << 16)):
                    if self._plan and self._plan[0] in data:
                        (_, is_delivered, self.is_down), self._plan = self._plan, None
                        self.cuts += 1
                        is_cut.set()
                        if is_delivered:
                            server.sendall(data)
                            answering.join()  # it has been carried out by now
                        break
                    server.sendall(data)
                server.shutdown(socket.SHUT_RDWR)
