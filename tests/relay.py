"""A TCP relay in front of a worker, which can hold a query at a known point."""

import contextlib
import select
import socket
import threading

from cluster_support import PATIENCE


class Relay(contextlib.ExitStack):
    """Passes connections on to a port. Once one of them has answered with more than `hold_after`
    bytes, it waits until `release`."""

    def __init__(self, port, hold_after):
        super().__init__()
        self.port = port
        self.hold_after = hold_after
        self.holding, self.released = threading.Event(), threading.Event()
        self.listener = self.enter_context(socket.create_server(("127.0.0.1", 0)))
        self.address = f"tcp://127.0.0.1:{self.listener.getsockname()[1]}"
        self.callback(self.listener.shutdown, socket.SHUT_RDWR)
        self.callback(self.release)
        threading.Thread(target=self.accept, daemon=True).start()

    def wait_until_holding(self):
        assert self.holding.wait(PATIENCE), "too little went through the relay"

    def release(self):
        self.released.set()

    def accept(self):
        with contextlib.suppress(OSError):
            while True:
                client = self.listener.accept()[0]
                threading.Thread(target=self.serve, args=[client], daemon=True).start()

    def serve(self, client):
        with client, contextlib.suppress(OSError):
            with socket.create_connection(("127.0.0.1", self.port)) as server:
                for end in client, server:
                    end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                self.copy(client, server)

    def copy(self, client, server):
        answered = 0
        while True:
            source = select.select([client, server], [], [])[0][0]
            data = source.recv(1 << 16)
            if not data:
                return
            if source is server:
                answered += len(data)
                if answered > self.hold_after:
                    self.holding.set()
                    self.released.wait()
            (client if source is server else server).sendall(data)
