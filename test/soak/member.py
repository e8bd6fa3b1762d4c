"""A Troupe process that keeps its ports and its folder from one life to the next."""

import contextlib
import json
import pathlib
import tempfile

from clients import Http
from harness import Process, eventually, reserved_port

TOKEN = "soak"
ALARMING = {"fault", "overrun", "log_dropped", "needs_restart"}


class Life(Process):
    """It knows its ports without the log, which may therefore be forgotten."""

    def __init__(self, program, folder, ports):
        self.ports = ports
        super().__init__(program, None, folder=folder)

    def address(self, unit=None, protocol="http"):
        return "127.0.0.1", self.ports[unit or "front"]


class Member:
    """`backends` has the server of each component. What it holds is released with `stack`."""

    def __init__(self, stack, name, workload, notice, backends=None):
        self.name, self.workload, self.notice, self.backends = name, workload, notice, backends or {}
        self.folder = pathlib.Path(stack.enter_context(tempfile.TemporaryDirectory()))
        self.file = self.folder / "troupe.toml"
        self.ports = {each: stack.enter_context(reserved_port()) for each in ("node", "front", "back", "rpc")}
        self._life = stack.enter_context(contextlib.ExitStack())
        self.file.write_text(self.config())

    def config(self):
        return (f'runtime.threads = 2\nshutdown.notice = "{round(self.notice * 1000)}ms"\n'
                f'node = {{listen = "127.0.0.1:{self.ports["node"]}", token = "{TOKEN}"}}\n'
                + self.workload.tables(self.ports, bool(self.backends))
                + "".join(server.table(name) + 'timeout = "5s"\npool_size = 4\n' for name, server in self.backends.items()))

    def start(self):
        self._life.close()
        self.disturbed = set()
        self.process = self._life.enter_context(Life(self.workload.program, self.folder, self.ports))

    def readiness(self):
        assert self.process.popen.poll() is None, f"{self.name} has ended with {self.process.popen.returncode}\n{self.last_words()}"
        with contextlib.suppress(ConnectionRefusedError):
            return self.process.get("/readyz")

    def wait_ready(self):
        eventually(lambda: (reply := self.readiness()) and reply.status == 200, f"{self.name} to be ready")

    def ask(self, ask):
        """Goes past the balancer."""
        return Http(self.ports["front"], 1).ask(ask)

    def manage(self, method, path, table=None):
        reply = self.process.request(method, path, table and json.dumps(table), {"Authorization": f"Bearer {TOKEN}"}, "node")
        assert reply.status < 300, f"{method} {path}: {reply.text}"
        return reply

    def last_words(self):
        return "\n".join(self.process.dump().splitlines()[-15:])

    def review_log(self, report):
        """Reports what is alarming in the log, and forgets it."""
        records, lines = self.process.log[:], self.process.other_lines[:]
        del self.process.log[:len(records)], self.process.other_lines[:len(lines)]
        if lines:
            report.violation("output that is not the log", "".join(lines[:60]))
        for record in records:
            if record.get("event") in ALARMING and not self.is_excused(record):
                report.violation(f"the log has the event {record['event']}", record)

    def is_excused(self, record):
        """Handlers and intervals throw while their component is away."""
        return record["event"] == "fault" and any(f'the component "{each}"' in record["message"] for each in self.disturbed)
