"""The HTTP server, as Python's client, curl and raw sockets see it."""

import concurrent.futures
import http.client
import json
import os
import re
import socket
import ssl
import subprocess

from harness import Process, Reply, TestCase, make_certificate, read_all

CONFIG = '[services.showcase]\nhttp = "127.0.0.1:0"\n'


def curl(*arguments):
    return subprocess.run(["curl", "--silent", "--show-error", "--globoff", "--noproxy", "*", *arguments],
                          check=True, capture_output=True, text=True, timeout=20)


class Protocol(TestCase):
    @classmethod
    def setUpClass(cls):
        cls.web = cls.enterClassContext(Process("test/showcase", CONFIG)).wait_ready()

    def raw(self, data):
        """Sends bytes, and returns all that comes back until the server closes."""
        with self.web.connect() as connection:
            connection.sendall(data)
            connection.shutdown(socket.SHUT_WR)
            return read_all(connection)

    def statuses(self, data):
        return [int(status) for status in re.findall(rb"HTTP/1\.1 (\d{3}) ", self.raw(data))]

    def test_parameters_and_wildcards_are_decoded(self):
        for path, expected in [("/users/me", "me"), ("/users/42", "42"), ("/say/a%20b%2Fc+%C3%A9", "a b/c+é"),
                               ("/files/a/b%20c/d.txt", "a/b c/d.txt"), ("/files/", ""), ("/say/x?y=1", "x")]:
            self.assertEqual(self.web.get(path).text, expected)

    def test_query_strings(self):
        self.assertEqual(self.web.get("/query?a=1&b=x+y%26&a=2&&flag").json, {"a": ["1", "2"], "b": ["x y&"], "flag": [""]})

    def test_bad_targets_are_400(self):
        for path in ["/say/%zz", "/say/%4", "/say/%00", "/files/../x", "/files/%2e%2e/x", "/files/a%2F..%2Fb", "/query?a=%"]:
            self.assertEqual(self.web.get(path).status, 400, path)
        self.assertIn("id must be a whole number", self.web.get("/users/ada").json["message"])

    def test_json_goes_in_and_out(self):
        reply = self.web.request("POST", "/orders", json.dumps({"lines": [{"item": 'é"\n'}]}))
        self.assertEqual((reply.status, reply.headers["Content-Type"]), (201, "application/json"))
        self.assertEqual(reply.json, {"lines": [{"item": 'é"\n', "count": 1}], "note": None})

    def test_bad_json_is_400_and_names_the_field(self):
        reply = self.web.request("POST", "/orders", '{"lines": [{"item": "a", "count": -1}]}')
        self.assertEqual((reply.status, reply.json["code"]), (400, 40000))
        self.assertIn("lines[0].count", reply.json["message"])

    def test_an_error_keeps_its_code(self):
        reply = self.web.get("/warming")
        self.assertEqual((reply.status, reply.json), (503, {"code": 50301, "message": "warming up"}))

    def test_middleware_guards_its_prefix_however_it_is_spelt(self):
        for path in ["/private/data", "/%70rivate/data", "/private/none"]:
            self.assertEqual(self.web.get(path).json["code"], 40101)
        for path, status in [("/private/data", 200), ("/private/none", 404)]:
            reply = self.web.get(path, headers={"Authorization": "open sesame"})
            self.assertEqual((reply.status, reply.headers["X-Saw"]), (status, str(status)))

    def test_404_and_405(self):
        self.assertEqual(self.web.get("/nowhere").status, 404)
        reply = self.web.request("POST", "/users/1")
        self.assertEqual((reply.status, reply.headers["Allow"]), (405, "DELETE, GET, HEAD"))

    def test_head_and_204_have_no_body_and_keep_the_connection(self):
        client = self.web.client()
        self.addCleanup(client.close)
        client.connect()
        first_socket = client.sock
        for method, status, length, body in [("HEAD", 200, "2", b""), ("DELETE", 204, None, b""), ("GET", 200, "2", b"42")]:
            client.request(method, "/users/42")
            reply = Reply(client.getresponse())
            self.assertEqual((reply.status, reply.headers["Content-Length"], reply.body), (status, length, body))
        self.assertIs(client.sock, first_socket)

    def test_http_1_0(self):
        self.assertEqual(self.statuses(b"GET /say/a HTTP/1.0\r\n\r\n" * 2), [200])
        self.assertEqual(self.statuses(b"GET /say/a HTTP/1.0\r\nConnection: keep-alive\r\n\r\n" * 2), [200, 200])
        self.assertTrue(self.raw(b"GET /count/2 HTTP/1.0\r\n\r\n").endswith(b"\r\n\r\n1\n2\n"))

    def test_pipelined_replies_keep_their_order(self):
        plain = b"GET /say/n%d HTTP/1.1\r\nHost: x\r\n\r\n"
        suspending = b'POST /orders HTTP/1.1\r\nHost: x\r\nContent-Length: 15\r\n\r\n{"note":"n%d"}'
        replies = self.raw(b"".join((suspending if i % 3 else plain) % i for i in range(100, 400)))
        self.assertEqual([int(number) for number in re.findall(rb'[\n"]n(\d{3})', replies)], list(range(100, 400)))

    def test_chunked_bodies(self):
        pieces = [os.urandom(size) for size in (1, 70_000, 300_000)]
        self.assertEqual(self.web.request("POST", "/echo", iter(pieces)).body, b"".join(pieces))

    def test_expect_100_continue(self):
        done = curl("-v", "-H", "Expect: 100-continue", "--expect100-timeout", "30", "-d", "body", self.web.url("/echo"))
        self.assertIn("< HTTP/1.1 100 Continue", done.stderr)
        self.assertEqual(done.stdout, "body")
        head = b"POST /echo HTTP/1.1\r\nHost: x\r\nExpect: 100-continue\r\nContent-Length: 2000000\r\n\r\n"
        self.assertEqual(self.statuses(head), [413])

    def test_streamed_replies(self):
        self.assertEqual(self.web.get("/count/100000").text.split(), [str(i) for i in range(1, 100_001)])
        with self.assertRaises(http.client.IncompleteRead):
            self.web.get("/count/3?throw")

    def test_request_ids(self):
        ids = {self.web.get("/say/a").headers["X-Request-Id"] for _ in range(20)}
        self.assertEqual(len(ids), 20)
        for offered, kept in [("abc-123", True), ("<script>", False), ("x" * 64, False)]:
            self.assertEqual(self.web.get("/say/a", headers={"X-Request-Id": offered}).headers["X-Request-Id"] == offered, kept)

    def test_text_in_a_header_cannot_start_another(self):
        reply = self.web.get("/header?value=a%0D%0AX-Evil:%201")
        self.assertEqual((reply.status, reply.headers["X-Evil"]), (500, None))

    def test_limits_hold_to_the_byte(self):
        self.assertEqual(len(self.web.request("POST", "/echo", bytes(1 << 20)).body), 1 << 20)
        self.assertEqual(self.web.request("POST", "/echo", bytes((1 << 20) + 1)).status, 413)
        self.assertEqual(self.web.request("POST", "/echo", iter([bytes(1 << 20), b"x"])).status, 413)
        head = b"GET /say/a HTTP/1.1\r\nHost: x\r\nA: %s\r\n\r\n"
        room = (32 << 10) - len(head % b"")
        self.assertEqual(self.statuses(head % (b"a" * room)), [200])
        self.assertEqual(self.statuses(head % (b"a" * (room + 1))), [431])

    def test_ambiguous_framing_is_refused_and_nothing_after_it_is_read(self):
        follower = b"0\r\n\r\nGET /say/smuggled HTTP/1.1\r\nHost: x\r\n\r\n"
        for headers in [b"Content-Length: 5\r\nTransfer-Encoding: chunked", b"Transfer-Encoding: chunked\r\nContent-Length: 5",
                        b"Content-Length: 5\r\nContent-Length: 6", b"Content-Length: 5, 5", b"Content-Length: +5",
                        b"Content-Length: -1", b"Content-Length: 0x5", b"Content-Length : 5", b"Content-Length:",
                        b"Transfer-Encoding: chunked, gzip", b"Transfer-Encoding: xchunked", b"Transfer-Encoding:\r\n chunked",
                        b"Transfer-Encoding: chunked\r\nTransfer-Encoding: chunked", b"A: b\nContent-Length: 5", b"Host: y"]:
            self.assertEqual(self.statuses(b"POST /echo HTTP/1.1\r\nHost: x\r\n" + headers + b"\r\n\r\n" + follower), [400], headers)
        chunked = b"POST /echo HTTP/1.1\r\nHost: x\r\nTransfer-Encoding: chunked\r\n\r\n"
        for body in [b"1\r\nab\r\n", b"z\r\n", b"1\na\r\n", b"-1\r\n", b"1 1\r\na\r\n", b"fffffffffffffffff\r\n"]:
            self.assertEqual(self.statuses(chunked + body + follower), [400], body)


class Transports(TestCase):
    def test_ipv6_and_every_interface(self):
        web = self.start("test/showcase", '[services.showcase]\nhttp = ":0"').wait_ready()
        port = web.address()[1]
        self.assertEqual(curl(f"http://[::1]:{port}/peer").stdout, "::1")
        self.assertEqual(curl(f"http://127.0.0.1:{port}/peer").stdout, "127.0.0.1")

    def test_tls(self):
        folder = self.folder()
        make_certificate(folder)
        web = self.start("test/showcase", """[services.showcase.http]
            listen = "127.0.0.1:0"
            tls = {certificate = "cert.pem", key = "cert-key.pem"}""", folder=folder).wait_ready()
        with self.assertRaises((ConnectionError, http.client.HTTPException)):
            web.get("/say/plain")
        silent = self.enterContext(web.connect())
        client = http.client.HTTPSConnection(*web.address(), context=ssl.create_default_context(cafile=folder / "cert.pem"))
        self.addCleanup(client.close)
        for body in [b"small", os.urandom(1 << 20)]:
            client.request("POST", "/echo", body)
            self.assertEqual(client.getresponse().read(), body)
        url = web.url("/count/50000").replace("http:", "https:")
        for version in ["1.2", "1.3"]:
            self.assertTrue(curl("--cacert", folder / "cert.pem", "--tls-max", version, url).stdout.endswith("\n50000\n"))
        self.assertEqual(web.stop(), 0)
        self.assertEqual(silent.recv(1), b"")

    def test_time_limits_count_from_the_end_of_a_handler_that_blocked(self):
        web = self.drill('[services.drill.http]\nlisten = "127.0.0.1:0"\nlimits.request_timeout = "500ms"').wait_ready()
        with web.connect() as connection:
            connection.sendall(b"GET /spin/600 HTTP/1.1\r\nHost: x\r\n\r\n"
                               b"GET /sleep/1 HTTP/1.1\r\nHost: x\r\nConnection: close\r\n\r\n")
            self.assertTrue(read_all(connection).endswith(b"slept"))

    def test_instances_share_a_port_and_one_that_is_blocked_holds_up_no_new_connection(self):
        web = self.drill('runtime.threads = 2\n[services.drill]\nhttp = "127.0.0.1:0"\ninstances = 2')
        web.wait_for("transition", 2, kind="service", to="ready")
        self.addCleanup(web.begin("/spin/600000").close)
        web.wait_for("blocked")
        with concurrent.futures.ThreadPoolExecutor(8) as pool:
            self.assertEqual(set(pool.map(lambda _: web.get("/plaintext").text, range(40))), {"Hello, World!"})
