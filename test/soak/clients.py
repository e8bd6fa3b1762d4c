"""HTTP and RPC clients that never retry, and say exactly what became of each request."""

import contextlib
import dataclasses
import http.client
import json
import socket
import struct
import time
import typing

import rpcx
from harness import PATIENCE, Reply


@dataclasses.dataclass
class Ask:
    """`verb` is an HTTP method or an RPC service, and `target` a path or an RPC method."""

    verb: str
    target: str
    is_right: typing.Callable = dataclasses.field(repr=False)
    body: typing.Any = dataclasses.field(default=None, repr=False)
    sleeps: float = 0
    #: The component without which it fails.
    needs: str = ""
    #: Whether the demo stores it.
    greets: bool = False


@dataclasses.dataclass
class Outcome:
    """`kind` is one of these:

    right, wrong    a successful reply
    error           a reply with Troupe's `code`, or a balancer's bare status
    unrun           the RPC server has declared that it did not run the call
    refused         there was no connection
    reset, closed   the connection ended so, with no byte of a reply
    cut short       it ended within the reply
    hung            nothing came
    """

    protocol: str
    ask: Ask
    began: float
    kind: str = ""
    code: int = 0
    detail: str = ""
    is_first: bool = False
    connected: float = 0
    #: The server cannot have seen the connection idle for longer before the request arrived.
    idle: float = 0
    ended: float = 0


class Client:
    """It opens a new connection after `reuse` requests, a failure, or an announcement of the close.

    `receive` gives the kind of the outcome, or None if the connection has ended before the reply."""

    def __init__(self, port, reuse):
        self.address, self.reuse = ("127.0.0.1", port), reuse
        self.connection = None

    def close(self):
        if self.connection:
            self.disconnect()
        self.connection = None

    def ask(self, ask):
        outcome = Outcome(self.protocol, ask, time.monotonic(), is_first=not self.connection)
        try:
            if outcome.is_first:
                self.used, self.is_ending, self.busy_until = 0, False, outcome.began
                self.connection = self.connect()
                outcome.connected = time.monotonic()
            sending, ending = time.monotonic(), "closed"
            try:
                self.send(ask)
            except ConnectionError:
                ending = "reset"  # What the server said before that can still be read.
            outcome.idle, self.busy_until = time.monotonic() - self.busy_until, sending + ask.sleeps
            self.used += 1
            outcome.kind = self.receive(outcome) or ending
        except ConnectionRefusedError:
            outcome.kind = "refused"
        except ConnectionResetError:
            outcome.kind = "reset"
        except TimeoutError:
            outcome.kind = "hung"
        outcome.ended = time.monotonic()
        if outcome.kind not in ("right", "error") or self.is_ending or self.used >= self.reuse:
            self.close()
        return outcome

    @staticmethod
    def verdict(outcome, read):
        with contextlib.suppress(ValueError, LookupError, TypeError):
            if outcome.ask.is_right(read()):
                return "right"
        return "wrong"


class Http(Client):
    protocol = "HTTP"

    def connect(self):
        connection = http.client.HTTPConnection(*self.address, timeout=PATIENCE)
        connection.connect()
        return connection

    def disconnect(self):
        self.connection.close()

    def send(self, ask):
        self.socket = self.connection.sock
        self.connection.request(ask.verb, ask.target, ask.body, {"Connection": "close"} if self.reuse == 1 else {})

    def receive(self, outcome):
        if not self.socket.recv(1, socket.MSG_PEEK):
            return None
        try:
            reply = Reply(response := self.connection.getresponse())
        except (http.client.HTTPException, ConnectionError) as failure:
            outcome.detail = repr(failure)
            return "cut short"
        self.is_ending, outcome.detail = response.will_close, repr(reply.body[:200])
        if reply.status == 200:
            return self.verdict(outcome, lambda: reply.body)
        try:
            outcome.code = json.loads(reply.body)["code"]
        except ValueError:
            outcome.code = reply.status
        return "error"


class Rpc(Client):
    """It says hello, so the server tells it when to leave and what has not been run."""

    protocol = "RPC"

    def __init__(self, port, reuse, serializer=rpcx.MSGPACK):
        super().__init__(port, reuse)
        self.serializer = serializer

    def connect(self):
        return rpcx.Client(self.address)

    def disconnect(self):
        self.connection.__exit__()

    def send(self, ask):
        body = rpcx.CODECS[self.serializer][0](ask.body)
        self.connection.send(rpcx.Frame(ask.verb, ask.target, body, self.serializer, sequence=self.used + 1,
                                        metadata={} if self.used else {"__troupe": "1"}))

    def receive(self, outcome):
        while self.connection.source.peek(1):
            try:
                frame = self.connection.read()
            except (ValueError, struct.error):
                frame = None
            if not frame:
                return "cut short"
            if frame.method == "__troupe_leaving":
                self.is_ending = True
                continue
            outcome.detail = f"{frame.method} {frame.metadata} {frame.body[:200]}"
            if frame.method == "__troupe_gone":
                return "unrun"
            if not frame.flags & rpcx.RESPONSE or frame.sequence != self.used:
                return "wrong"
            if not frame.flags & rpcx.ERROR:
                return self.verdict(outcome, lambda: frame.value if frame.body else None)
            outcome.code = int(frame.metadata.get("__troupe_code", 0))
            return "unrun" if self.is_ending and "__troupe_unrun" in frame.metadata else "error"
        return None
