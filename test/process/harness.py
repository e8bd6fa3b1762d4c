"""Runs a Troupe program and watches it from outside, with clients that share no code with it."""

import collections
import concurrent.futures
import contextlib
import datetime
import http.client
import itertools
import json
import os
import pathlib
import re
import signal
import socket
import subprocess
import tempfile
import threading
import time
import unittest

ROOT = pathlib.Path(__file__).resolve().parents[2]
BUILD = pathlib.Path(os.environ.get("TROUPE_BUILD", ROOT / "build")).resolve()
PATIENCE = 20


@contextlib.contextmanager
def reserved_port():
    """A port that stays ours, and that a program which cannot take port 0 can bind too."""
    with socket.socket() as holder:
        holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        holder.bind(("127.0.0.1", 0))
        yield holder.getsockname()[1]


def eventually(condition, what="a condition"):
    """Returns the first true value of `condition`."""
    deadline = time.monotonic() + PATIENCE
    while not (value := condition()):
        if time.monotonic() > deadline:
            raise AssertionError(f"waited {PATIENCE} s for {what}")
        time.sleep(0.005)
    return value


class Reply:
    def __init__(self, response):
        self.status = response.status
        self.headers = response.headers
        self.body = response.read()

    @property
    def text(self):
        return self.body.decode()

    @property
    def json(self):
        return json.loads(self.body)


class Process:
    """A program with its config in a folder of its own. Leaving the `with` kills what is left."""

    def __init__(self, program, config, *arguments, prefix=(), folder=None, env=None, read_log=True, **popen):
        self._temporary = None if folder else tempfile.TemporaryDirectory()
        self.folder = pathlib.Path(folder or self._temporary.name)
        if config is not None:
            (self.folder / "troupe.toml").write_text(config)
        self.log = []
        self.other_lines = []
        environment = {key: value for key, value in os.environ.items() if key != "TROUPE_CONFIG"}
        self.popen = subprocess.Popen([*prefix, BUILD / program, *arguments], cwd=self.folder,
                                      env=environment | (env or {}), stderr=subprocess.PIPE, **popen)
        self._reader = threading.Thread(target=self._read_log if read_log else None)
        self._reader.start()

    def __enter__(self):
        return self

    def __exit__(self, *failure):
        self.popen.kill()
        self.popen.wait()
        self._reader.join()
        for pipe in (self.popen.stderr, self.popen.stdout):
            if pipe:
                pipe.close()
        if self._temporary:
            self._temporary.cleanup()
        reports = [line for line in self.other_lines if re.search("Sanitizer|runtime error:", line)]
        assert not reports, "".join(self.other_lines)

    def _read_log(self):
        for line in self.popen.stderr:
            if line.startswith(b"{"):
                self.log.append(json.loads(line))
            else:
                self.other_lines.append(line.decode())

    # -- the log

    def events(self, event, **fields):
        wanted = {"event": event, **fields}.items()
        return [record for record in list(self.log) if wanted <= record.items()]

    def wait_for(self, event, count=1, **fields):
        """Returns the `count`-th such record."""
        try:
            return eventually(lambda: self.events(event, **fields)[count - 1:], f"{event} {fields}")[0]
        except AssertionError as failure:
            raise AssertionError(f"{failure}\n{self.dump()}") from None

    def wait_ready(self, unit=None):
        self.wait_for("transition", to="ready", **({"unit": unit} if unit else {"kind": "service"}))
        return self

    def story(self, unit):
        """The unit's states and steps, in order."""
        return [record.get("to") or record["step"] for record in list(self.log)
                if record.get("unit") == unit and record.get("event") in ("transition", "step")]

    def position(self, event, **fields):
        return self.log.index(self.wait_for(event, **fields))

    def dump(self):
        return "\n".join([json.dumps(record) for record in self.log] + self.other_lines)

    # -- the process

    def send(self, number=signal.SIGTERM):
        self.signalled = time.monotonic()
        self.popen.send_signal(number)

    def wait(self):
        """Returns the exit code."""
        try:
            code = self.popen.wait(PATIENCE * 3)
        except subprocess.TimeoutExpired:
            raise AssertionError(f"the process did not end\n{self.dump()}") from None
        self.ended = time.monotonic()
        self._reader.join()
        return code

    def catches_sigterm(self):
        status = pathlib.Path(f"/proc/{self.popen.pid}/status").read_text()
        return bool(int(re.search(r"SigCgt:\s*(\w+)", status)[1], 16) >> (signal.SIGTERM - 1) & 1)

    def stop(self, number=signal.SIGINT):
        self.send(number)
        return self.wait()

    @property
    def stop_seconds(self):
        return self.ended - self.signalled

    # -- HTTP

    def address(self, unit=None, protocol="http"):
        def listening():
            return [record for record in self.events("listening")
                    if record["protocol"] == protocol and (record["unit"] == unit or (unit is None and record["unit"] != "node"))]

        host, port = eventually(listening, f"a port\n{self.dump()}")[0]["address"].rsplit(":", 1)
        return host.strip("[]"), int(port)

    def url(self, path, unit=None):
        return "http://{}:{}{}".format(*self.address(unit), path)

    def client(self, unit=None):
        return http.client.HTTPConnection(*self.address(unit), timeout=PATIENCE)

    def request(self, method, path, body=None, headers=None, unit=None):
        client = self.client(unit)
        try:
            client.request(method, path, body, headers or {})
            return Reply(client.getresponse())
        finally:
            client.close()

    def get(self, path, unit=None, headers=None):
        return self.request("GET", path, headers=headers, unit=unit)

    def metrics(self):
        """The node's samples, each under its name and labels as they are written."""
        lines = self.get("/metrics", "node").text.split("\n")
        return {line.rpartition(" ")[0]: float(line.rpartition(" ")[2]) for line in lines if line and line[0] != "#"}

    def resident_bytes(self):
        return int(pathlib.Path(f"/proc/{self.popen.pid}/statm").read_text().split()[1]) * os.sysconf("SC_PAGESIZE")

    def connect(self, unit=None):
        return socket.create_connection(self.address(unit), timeout=PATIENCE)

    def begin(self, path, unit=None):
        """Sends a request on a connection that the server has accepted. Returns what reads the reply."""
        client = self.client(unit)
        client.request("GET", "/healthz")
        client.getresponse().read()
        client.request("GET", path)

        def finish():
            try:
                return Reply(client.getresponse())
            finally:
                client.close()

        finish.close = client.close
        return finish


def make_certificate(folder, name="cert"):
    """Writes NAME.pem and NAME-key.pem, for 127.0.0.1."""
    subprocess.run(["openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes",
                    "-keyout", f"{name}-key.pem", "-out", f"{name}.pem", "-subj", "/CN=test",
                    "-addext", "subjectAltName=IP:127.0.0.1"], cwd=folder, check=True, capture_output=True)


def read_all(connection):
    return b"".join(iter(lambda: connection.recv(1 << 16), b""))


def moment_of(record):
    return datetime.datetime.fromisoformat(record["time"].replace("Z", "+00:00"))


def seconds_between(first, second):
    return (moment_of(second) - moment_of(first)).total_seconds()


Call = collections.namedtuple("Call", "path status text")


class Calls(list):
    def next(self, count=50):
        start = len(self)
        return eventually(lambda: len(self) >= start + count and self[start:start + count], "further calls")

    def wait_for(self, text):
        """Waits for a further reply with that body."""
        start = len(self)
        eventually(lambda: any(each.text == text for each in self[start:]), f"the reply {text}")

    def failures(self):
        return [each.text for each in self if each.status != 200]


@contextlib.contextmanager
def steady_calls(process, path, clients=4):
    """Gives the growing list of the calls. A {} in `path` is a number that each has to itself."""
    calls, over, numbers = Calls(), threading.Event(), itertools.count()

    def work():
        with contextlib.closing(process.client()) as client:
            while not over.wait(0.002):
                client.request("GET", asked := path.format(next(numbers)))
                reply = Reply(client.getresponse())
                calls.append(Call(asked, reply.status, reply.text))

    with concurrent.futures.ThreadPoolExecutor(clients) as pool:
        running = [pool.submit(work) for _ in range(clients)]
        try:
            yield calls
        finally:
            over.set()
        for each in running:
            each.result()


class TestCase(unittest.TestCase):
    def start(self, program, config, *arguments, **options):
        return self.enterContext(Process(program, config, *arguments, **options))

    def drill(self, config, *arguments, **options):
        return self.start("test/drill", config, *arguments, **options)

    def folder(self):
        return pathlib.Path(self.enterContext(tempfile.TemporaryDirectory()))

    def reserve_port(self):
        return self.enterContext(reserved_port())
