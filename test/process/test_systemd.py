"""Notification and socket activation, the latter by systemd's own tool."""

import http.client
import os
import signal
import socket

from harness import PATIENCE, TestCase, eventually


class Notify(TestCase):
    def manager(self, address):
        listener = self.enterContext(socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM))
        listener.bind(address.replace("@", "\0"))
        listener.settimeout(PATIENCE)
        return listener

    def test_ready_and_stopping(self):
        for address in [str(self.folder() / "notify"), f"@troupe-test-{os.getpid()}"]:
            manager = self.manager(address)
            drill = self.drill('[services.drill]\nhttp = "127.0.0.1:0"', env={"NOTIFY_SOCKET": address})
            self.assertEqual(manager.recv(100), b"READY=1")
            self.assertEqual(drill.get("/readyz").status, 200)
            drill.send(signal.SIGTERM)
            self.assertEqual(manager.recv(100), b"STOPPING=1")

    def test_it_is_not_ready_while_a_unit_is_starting(self):
        address = str(self.folder() / "notify")
        manager = self.manager(address)
        drill = self.drill('[workers]\ndrill = {}\nslow = {type = "drill", settings.startup = "hang"}', env={"NOTIFY_SOCKET": address})
        drill.wait_ready("drill")
        self.assertEqual(drill.stop(), 0)
        self.assertEqual(manager.recv(100), b"STOPPING=1")


class Activation(TestCase):
    def activate(self, config, ports, *options):
        drill = self.drill(config, prefix=["systemd-socket-activate", *(f"--listen=127.0.0.1:{port}" for port in ports), *options])
        eventually(lambda: len(drill.other_lines) >= len(ports), "systemd to listen")
        return drill

    def test_the_request_that_starts_the_process_is_answered(self):
        web, node = self.reserve_port(), self.reserve_port()
        for config, options in [(f'node.listen = "127.0.0.1:{node}"\n[services.drill]\nhttp = ":{web}"', []),
                                ("[services.drill]", ["--fdname=drill:node"])]:
            drill = self.activate(config, [web, node], *options)
            client = http.client.HTTPConnection("127.0.0.1", web, timeout=PATIENCE)
            self.addCleanup(client.close)
            client.request("GET", "/plaintext")
            self.assertEqual(client.getresponse().read(), b"Hello, World!")
            self.assertEqual(drill.address("node"), ("127.0.0.1", node))
            self.assertEqual(drill.get("/v1/units", "node").status, 200)
            self.assertEqual(drill.stop(), 0)

    def test_a_socket_that_fits_no_service_is_exit_2(self):
        port = self.reserve_port()
        drill = self.activate('[services.drill]\nhttp = "127.0.0.1:0"', [port])
        self.enterContext(socket.create_connection(("127.0.0.1", port)))
        self.assertEqual(drill.wait(), 2)
        self.assertIn("fits no service", drill.dump())

    def test_the_managers_socket_keeps_its_backlog_for_the_next_process(self):
        listener = self.enterContext(socket.create_server(("127.0.0.1", 0)))
        prefix = ["bash", "-c", f'LISTEN_PID=$$ LISTEN_FDS=1 LISTEN_FDNAMES=drill exec "$0" 3<&{listener.fileno()}']
        for _ in range(2):
            client = http.client.HTTPConnection(*listener.getsockname(), timeout=PATIENCE)
            self.addCleanup(client.close)
            client.request("GET", "/plaintext")
            drill = self.drill("[services.drill]", prefix=prefix, pass_fds=[listener.fileno()])
            self.assertEqual(client.getresponse().read(), b"Hello, World!")
            self.assertEqual(drill.stop(), 0)
