"""Debian's HAProxy in front of Troupe processes, set up so that it hides no failure."""

import csv
import shutil
import socket

from harness import PATIENCE, read_all
from servers import Server, program

CONFIG = """
global
  nbthread 1
  maxconn 400
  noreuseport
  stats socket unix@stats
defaults
  retries 0
  no option redispatch
  balance roundrobin
  option httpchk GET /readyz
  default-server check inter 100ms fall 2 rise 2
  timeout connect {patience}s
  timeout check {patience}s
  timeout client {patience}s
  timeout server {patience}s
listen http
  mode http
  bind 127.0.0.1:{http_port}
{http_servers}
listen rpc
  mode tcp
  bind 127.0.0.1:{rpc_port}
{rpc_servers}
"""


class Haproxy(Server):
    """Serves HTTP on `port` and TCP on `rpc_port`. `targets` has the HTTP and RPC ports of each name."""

    def __init__(self, targets, rpc_port):
        super().__init__()
        self.targets, self.rpc_port = targets, rpc_port

    def prepare(self):
        shutil.copy(program("haproxy"), self.folder)
        targets = self.targets.items()
        (self.folder / "haproxy.cfg").write_text(CONFIG.format(
            patience=2 * PATIENCE, http_port=self.port, rpc_port=self.rpc_port,
            http_servers="\n".join(f"  server {name} 127.0.0.1:{http}" for name, (http, _) in targets),
            rpc_servers="\n".join(f"  server {name} 127.0.0.1:{rpc} port {http}" for name, (http, rpc) in targets)))

    def command(self):
        return [self.folder / "haproxy", "-db", "-f", "haproxy.cfg"]

    def answers(self):
        return self.stats()

    def stats(self):
        """The rows of `show stat`, by proxy and server."""
        with socket.socket(socket.AF_UNIX) as connection:
            connection.settimeout(PATIENCE)
            connection.connect(str(self.folder / "stats"))
            connection.sendall(b"show stat\n")
            rows = csv.DictReader(read_all(connection).decode().removeprefix("# ").splitlines())
        return {(row["pxname"], row["svname"]): row for row in rows}

    def last_lines(self):
        return (self.folder / "log").read_text().splitlines()[-12:]

    def has_all_up(self):
        return all((row["status"], row["check_status"].removeprefix("* ")) == ("UP", "L7OK")
                   for (_, name), row in self.stats().items() if name in self.targets)
