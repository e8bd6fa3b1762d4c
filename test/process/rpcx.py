"""A client and a server for the rpcx protocol, written from its description alone."""

import dataclasses
import gzip
import json
import socket
import socketserver
import struct
import threading

import msgpack

RAW, JSON, MSGPACK = 0, 1, 3
RESPONSE, HEARTBEAT, ONEWAY, GZIP, ERROR = 0x80, 0x40, 0x20, 0x04, 0x01
CODECS = {RAW: (bytes, bytes), JSON: (lambda value: json.dumps(value).encode(), json.loads), MSGPACK: (msgpack.packb, msgpack.unpackb)}


def sized(*parts):
    return b"".join(struct.pack(">I", len(each)) + each for each in parts)


def parts_of(data):
    while data:
        size = struct.unpack(">I", data[:4])[0]
        yield data[4:4 + size]
        data = data[4 + size:]


@dataclasses.dataclass
class Frame:
    service: str
    method: str
    body: bytes = b""
    serializer: int = JSON
    flags: int = 0
    metadata: dict = dataclasses.field(default_factory=dict)
    sequence: int = 0

    def __bytes__(self):
        pairs = sized(*(text.encode() for pair in self.metadata.items() for text in pair))
        return (struct.pack(">BBBBQ", 8, 0, self.flags, self.serializer << 4, self.sequence)
                + sized(sized(self.service.encode(), self.method.encode(), pairs, self.body)))

    @classmethod
    def read(cls, source):
        """None at the end."""
        if len(header := source.read(16)) < 16:
            return None
        _, _, flags, serializer, sequence, size = struct.unpack(">BBBBQI", header)
        service, method, pairs, body = parts_of(source.read(size))
        texts = [each.decode() for each in parts_of(pairs)]
        return cls(service.decode(), method.decode(), body, serializer >> 4, flags, dict(zip(texts[::2], texts[1::2])), sequence)

    @property
    def value(self):
        return CODECS[self.serializer][1](gzip.decompress(self.body) if self.flags & GZIP else self.body)

    def reply(self, value):
        return dataclasses.replace(self, flags=RESPONSE, metadata={}, body=CODECS[self.serializer][0](value))


class Client:
    def __init__(self, address, context=None):
        self.socket = socket.create_connection(address, timeout=20)
        if context:
            self.socket = context.wrap_socket(self.socket, server_hostname=address[0])
        self.source = self.socket.makefile("rb")

    def __enter__(self):
        return self

    def __exit__(self, *failure):
        self.source.close()
        self.socket.close()

    def send(self, *frames):
        self.socket.sendall(b"".join(map(bytes, frames)))

    def read(self):
        try:
            return Frame.read(self.source)
        except ConnectionResetError:
            return None

    def call(self, service, method, value=None, serializer=JSON, **metadata):
        self.send(Frame(service, method, CODECS[serializer][0](value), serializer, metadata=metadata))
        return self.read()


class Server(socketserver.ThreadingTCPServer):
    """`answer(frame)` gives the reply, or None to close the connection. It answers no heartbeat."""

    daemon_threads = True

    def __init__(self, answer):
        self.calls = calls = []

        class Handler(socketserver.StreamRequestHandler):
            def handle(self):
                while frame := Frame.read(self.rfile):
                    if not frame.flags & HEARTBEAT:
                        calls.append(frame)
                        if not (reply := answer(frame)):
                            return
                        self.wfile.write(bytes(reply))

        super().__init__(("127.0.0.1", 0), Handler)
        self.address = "{}:{}".format(*self.server_address)
        threading.Thread(target=self.serve_forever, args=[0.01]).start()

    def __exit__(self, *failure):
        self.shutdown()
        self.server_close()

    def handle_error(self, request, client_address):
        """Clients that hang up are part of the tests."""
