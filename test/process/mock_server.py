"""A scripted HTTP server on loopback, for Troupe's client to call."""

import dataclasses
import email.message
import http.server
import json
import ssl
import threading


@dataclasses.dataclass
class Call:
    method: str
    path: str
    headers: email.message.Message
    body: bytes
    port: int


class MockServer(http.server.ThreadingHTTPServer):
    """`answer(call)` gives status, headers and body, or None to close without a reply."""

    request_queue_size = 256

    def __init__(self, answer=lambda call: (200, {}, b"ok"), certificate=None):
        super().__init__(("127.0.0.1", 0), Handler)
        self.answer = answer
        self.calls = []
        self.url = f"http{'s' if certificate else ''}://127.0.0.1:{self.server_port}"
        if certificate:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(f"{certificate}.pem", f"{certificate}-key.pem")
            self.socket = context.wrap_socket(self.socket, server_side=True)
        threading.Thread(target=self.serve_forever, args=[0.01]).start()

    def __exit__(self, *failure):
        self.shutdown()
        self.server_close()

    def handle_error(self, request, client_address):
        """Clients that hang up are part of the tests."""

    def spans(self):
        """As a collector: every span received, with its attributes and service as a dictionary."""
        def flatten(attributes):
            return {each["key"]: next(iter(each["value"].values())) for each in attributes}

        return [span | flatten(span["attributes"]) | flatten(resource["resource"]["attributes"])
                for call in list(self.calls) for resource in json.loads(call.body)["resourceSpans"]
                for scope in resource["scopeSpans"] for span in scope["spans"]]


class Handler(http.server.BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def serve(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        call = Call(self.command, self.path, self.headers, body, self.client_address[1])
        self.server.calls.append(call)
        reply = self.server.answer(call)
        if reply is None:
            self.close_connection = True
            return
        status, headers, body = reply
        self.send_response(status)
        for name, value in {"Content-Length": len(body), **headers}.items():
            self.send_header(name, str(value))
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(body)

    do_GET = do_HEAD = do_POST = do_PUT = do_DELETE = serve

    def log_message(self, *ignored):
        pass
