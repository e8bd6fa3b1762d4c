"""The HTTP client, calling Python's server."""

import concurrent.futures
import gzip
import json
import socket
import threading

from harness import TestCase, make_certificate
from mock_server import MockServer


class Client(TestCase):
    def caller(self, settings="", **options):
        self.web = self.start("test/showcase", f'[services.showcase]\nhttp = "127.0.0.1:0"\nsettings.client = {{{settings}}}', **options)

    def server(self, *arguments, **options):
        return self.enterContext(MockServer(*arguments, **options))

    def call(self, url, **errand):
        return self.web.request("POST", "/call", json.dumps({"url": url, **errand}))

    def test_methods_headers_and_bodies_arrive_on_one_connection(self):
        self.caller()
        server = self.server(lambda call: (418, {"X-Answer": call.headers["X-Question"]}, call.body or b"none"))
        for method, body, answer in [("GET", "", "none"), ("POST", "a\0é" * 9999, "a\0é" * 9999), ("HEAD", "", ""),
                                     ("PUT", "", "none"), ("DELETE", "", "none"), ("GET", "", "none")]:
            reply = self.call(server.url + "/a?b=c", method=method, body=body, headers={"X-Question": "why"})
            self.assertEqual((reply.headers["X-Status"], reply.headers["X-Answer"], reply.text), ("418", "why", answer))
            self.assertEqual((server.calls[-1].method, server.calls[-1].path), (method, "/a?b=c"))
            self.assertEqual(server.calls[-1].headers["X-Request-Id"], reply.headers["X-Request-Id"])
        self.assertEqual(len({call.port for call in server.calls}), 1)

    def test_calls_share_a_bounded_pool(self):
        self.caller("max_connections_per_host = 3")
        together = threading.Barrier(3)
        server = self.server(lambda call: (together.wait(20), (200, {}, call.path.encode()))[1])
        with concurrent.futures.ThreadPoolExecutor(12) as pool:
            answers = list(pool.map(lambda i: self.call(f"{server.url}/{i}").text, range(12)))
        self.assertEqual(answers, [f"/{i}" for i in range(12)])
        self.assertEqual(len({call.port for call in server.calls}), 3)

    def test_tls_is_verified_by_default(self):
        folder = self.folder()
        make_certificate(folder)
        server = self.server(certificate=folder / "cert")
        self.caller()
        self.assertIn("certificate", self.call(server.url).json["message"])
        self.caller('ca_file = "cert.pem"', folder=folder)
        self.assertIn("localhost", self.call(server.url.replace("127.0.0.1", "localhost")).json["message"])
        self.assertEqual(server.calls, [])
        self.assertEqual(self.call(server.url).text, "ok")

    def test_a_call_ends_at_its_timeout_and_its_reply_reaches_no_other(self):
        self.caller()
        late = threading.Event()
        self.addCleanup(late.set)
        server = self.server(lambda call: (call.path == "/slow" and late.wait(20), (200, {}, call.path.encode()))[1])
        self.assertEqual(self.call(server.url + "/slow", timeout="100ms").json["code"], 50400)
        late.set()
        self.assertEqual(self.call(server.url + "/next").text, "/next")

    def test_a_server_that_is_not_there_is_unreachable_and_no_password_shows(self):
        self.caller()
        with socket.socket() as unused:
            unused.bind(("127.0.0.1", 0))
            reply = self.call(f"http://ada:hunter2@127.0.0.1:{unused.getsockname()[1]}/?key=hunter2")
        self.assertEqual(reply.json["code"], 50391)
        self.assertEqual(self.web.stop(), 0)
        self.assertNotIn("hunter2", reply.text + self.web.dump())

    def test_a_post_is_never_sent_twice_but_a_get_is(self):
        self.caller()
        for method, sent in [("POST", 1), ("GET", 2)]:
            server = self.server(lambda call: None if call.path == "/drop" else (200, {}, b""))
            self.call(server.url)
            self.assertEqual(self.call(server.url + "/drop", method=method).json["code"], 50300)
            self.assertEqual([call.path for call in server.calls].count("/drop"), sent)

    def test_a_reply_is_limited_once_it_is_decompressed_and_no_redirect_is_followed(self):
        self.caller()
        server = self.server(lambda call: (302, {"Content-Encoding": "gzip", "Location": "/other"}, gzip.compress(bytes(5000))))
        self.assertEqual(self.call(server.url, max_body=5000).body, bytes(5000))
        self.assertIn("larger than", self.call(server.url, max_body=4999).json["message"])
        self.assertEqual([call.path for call in server.calls], ["/", "/"])

    def test_text_cannot_break_out_of_a_request(self):
        self.caller()
        server = self.server()
        for url, errand in [(f"file://{self.web.folder}/troupe.toml", {}), (server.url + "/a b\r\nX: y", {}),
                            (server.url, {"headers": {"A": "b\r\nX: y"}}), (server.url, {"method": "GET / HTTP/1.1\r\n"})]:
            self.assertEqual(self.call(url, **errand).status, 500)
        self.assertEqual(server.calls, [])

    def test_json_and_errors_cross_between_services(self):
        self.caller()
        order = {"lines": [{"item": "tea", "count": 2}], "note": None}
        self.assertEqual(self.web.request("POST", "/relay?to=" + self.web.url("/orders"), json.dumps(order)).json, order)
        self.assertEqual(self.web.request("POST", "/relay?to=" + self.web.url("/private"), "{}").json,
                         {"code": 40101, "message": "say the word"})
