"""Passes loopback connections on to a port, and can fall silent as a broken network does."""

import contextlib
import select
import socket
import socketserver
import threading

from harness import eventually


class Relay(socketserver.ThreadingTCPServer):
    daemon_threads = True

    def __init__(self, target):
        whole = self._whole = threading.Event()
        whole.set()
        watches, muted = [], set()
        self.mute_etcd_watches = lambda: muted.update(eventually(lambda: watches))

        class Handler(socketserver.BaseRequestHandler):
            def handle(self):
                with contextlib.suppress(OSError), socket.create_connection(("127.0.0.1", target)) as far:
                    other = {far: self.request, self.request: far}
                    while (ready := select.select(list(other), [], [])[0]) and whole.wait() and (data := ready[0].recv(1 << 16)):
                        if self.request not in muted:
                            other[ready[0]].sendall(data)
                        if b"/v3/watch" in data:
                            watches.append(self.request)

        super().__init__(("127.0.0.1", 0), Handler)
        self.port = self.server_address[1]
        self.cut, self.mend = whole.clear, whole.set
        threading.Thread(target=self.serve_forever, args=[0.01]).start()

    def __exit__(self, *failure):
        self.mend()
        self.shutdown()
        self.server_close()
