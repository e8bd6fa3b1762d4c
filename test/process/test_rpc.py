"""The rpcx protocol, with an independent client and server."""

import dataclasses
import gzip
import json
import signal
import ssl
import struct
import time

import msgpack
from harness import TestCase, eventually, make_certificate, steady_calls
from mock_server import MockServer
from rpcx import ERROR, GZIP, HEARTBEAT, JSON, MSGPACK, ONEWAY, RAW, RESPONSE, Client, Frame, Server

QUICK = 'shutdown.notice = "0s"\n'
BACKEND = QUICK + '[services.back]\ntype = "drill"\nsettings.label = "far"\n[services.back.rpc]\nlisten = "127.0.0.1:0"\n'
GATEWAY = '[services.drill]\nhttp = "127.0.0.1:0"\nsettings.calls = "back"\n'


def calling(*addresses):
    return f"{QUICK}providers.back.endpoints = {json.dumps(addresses)}\n{GATEWAY}"


class Serving(TestCase):
    def connect(self, process, **options):
        return self.enterContext(Client(process.wait_ready().address(protocol="rpc"), **options))

    def test_the_demo_answers_in_both_encodings(self):
        demo = self.start("sample/demo", 'components.db.url = "sqlite::memory:"\n'
                          'services.hi = {type = "demo", rpc = "127.0.0.1:0", http = "127.0.0.1:0"}')
        client = self.connect(demo)
        for serializer, key in [(JSON, "name"), (MSGPACK, "name"), (MSGPACK, "Name")]:
            reply = client.call("hi", "greet", {key: "zoë"}, serializer)
            self.assertEqual((reply.flags, reply.serializer, reply.value), (RESPONSE, serializer, {"message": "Hello, zoë!"}))
        self.assertEqual(demo.get("/api/v1/hello/stats/zo%C3%AB").json["count"], 3)
        for call, text, code in [(("hi", "greet", {}), "name is required", "40000"),
                                 (("ho", "greet", {}), "rpcx: can't find service ho", "40400"),
                                 (("hi", "greet", b"x", RAW), "can not find codec for 0", "40000")]:
            reply = client.call(*call)
            self.assertEqual((reply.flags, reply.metadata["__troupe_code"]), (RESPONSE | ERROR, code))
            self.assertIn(text, reply.metadata["__rpcx_error__"])

    def test_messagepack_agrees_with_pythons_at_every_width(self):
        client = self.connect(self.drill(BACKEND))
        edges = [sign * 2**power + step for power in range(63) for sign in (1, -1) for step in (-1, 0, 1)]
        for size, seconds, nanoseconds in [(15, 60, 0), (16, 60, 5000), (32, -60, 0), (256, 2**35, 1000), (65536, 0, 0)]:
            sent = {"numbers": edges + [-2**63] * size, "when": msgpack.Timestamp(seconds, nanoseconds),
                    "parts": {str(each): b"" for each in range(size)} | {"k" * each: bytes(each) for each in (size - 1, size)}}
            self.assertEqual(client.call("back", "recode", sent, MSGPACK).value, sent)

    def test_gzip_oneway_heartbeats_and_deadlines(self):
        client = self.connect(self.drill(BACKEND))
        large = b"x" * 100_000
        beat = Frame("", "", b"\x07", MSGPACK, HEARTBEAT, sequence=2)
        client.send(Frame("back", "nope", flags=ONEWAY), Frame("back", "sleep", b"60000", metadata={"__ServerTimeout": "200"}, sequence=1),
                    beat, Frame("back", "echo", gzip.compress(large), RAW, GZIP, sequence=3))
        self.assertEqual(client.read(), dataclasses.replace(beat, flags=HEARTBEAT | RESPONSE))
        echo = client.read()
        self.assertEqual((echo.sequence, echo.flags, echo.value), (3, RESPONSE | GZIP, large))
        late = client.read()
        self.assertEqual((late.sequence, late.metadata["__troupe_code"]), (1, "50492"))

    def test_a_bad_frame_costs_only_its_connection(self):
        process = self.drill(BACKEND + 'limits.request_timeout = "300ms"')
        bystander = self.connect(process)
        good = bytes(Frame("back", "label"))
        bomb = Frame("back", "echo", gzip.compress(bytes(500 << 20), 1), RAW, GZIP)
        before = process.resident_bytes()
        for bad in [b"GET / HTTP/1.1\r\n\r\n", good[:-3], good[:12] + struct.pack(">I", 17 << 20), bomb,
                    good[:16] + b"\xff\xff\xff\xff" + good[20:], good[:12] + bytes(4),
                    Frame("back", "echo", b"not gzip", RAW, GZIP), Frame("back", "echo", b"", RAW, 0x08)]:
            client = self.connect(process)
            client.send(bad)
            self.assertIsNone(client.read())
            self.assertEqual(bystander.call("back", "label").value, "far")
        self.assertLess(process.resident_bytes() - before, 200 << 20)

    def test_a_token_and_tls(self):
        folder = self.folder()
        make_certificate(folder)
        process = self.drill(BACKEND + 'token = "sesame"\ntls = {certificate = "cert.pem", key = "cert-key.pem"}', folder=folder)
        client = self.connect(process, context=ssl.create_default_context(cafile=folder / "cert.pem"))
        self.assertEqual(client.call("back", "label", **{"__AUTH": "sesame"}).value, "far")
        self.assertEqual(client.call("back", "label", **{"__AUTH": "sesamf"}).metadata["__troupe_code"], "40100")
        endpoint = "{}:{}".format(*process.address(protocol="rpc"))
        for ca_file, status in [(f'ca_file = "{folder}/cert.pem"', 200), ("tls = true", 503)]:
            gateway = self.drill(f'providers.back = {{endpoints = ["{endpoint}"], token = "sesame", {ca_file}}}\n{GATEWAY}')
            self.assertEqual(gateway.wait_ready().get("/call/0").status, status)
        self.assertIn("certificate is refused", gateway.wait_for("endpoint_down")["message"])

    def test_a_stop_answers_the_calls_under_way(self):
        process = self.drill(BACKEND)
        client = self.connect(process)
        client.send(Frame("back", "sleep", b"500", sequence=1))
        client.call("back", "label")
        process.send(signal.SIGTERM)
        self.assertEqual(client.read(), Frame("back", "sleep", flags=RESPONSE, sequence=1))
        self.assertIsNone(client.read())
        self.assertEqual(process.wait(), 0)


class Calling(TestCase):
    def test_a_call_carries_its_deadline_its_id_and_its_trace(self):
        server, collector = self.enterContext(Server(lambda call: call.reply("py"))), self.enterContext(MockServer())
        gateway = self.drill(f'trace.otlp = "{collector.url}"\n' + calling(server.address)).wait_ready()
        self.assertEqual(gateway.get("/call/100", headers={"X-Request-Id": "r1"}).text, "py")
        self.assertEqual(gateway.stop(), 0)
        call, = server.calls
        self.assertEqual((call.service, call.method, call.serializer, call.metadata["x-request-id"]), ("back", "label", MSGPACK, "r1"))
        self.assertIn(int(call.metadata["__ServerTimeout"]), range(1, 9901))
        span, = [each for each in collector.spans() if each["name"] == "back/label"]
        self.assertEqual(call.metadata["traceparent"], f"00-{span['traceId']}-{span['spanId']}-01")

    def test_a_call_that_may_have_run_is_repeated_only_if_it_is_idempotent(self):
        def answer(call):
            return call.reply({"item": "tea"} if call.method == "price" else "py")

        servers = [self.enterContext(Server(each)) for each in (lambda call: None, answer)]
        endpoints = [each.address for each in servers]
        self.assertEqual(self.drill(calling(*endpoints)).wait_ready().get("/call/0").json["code"], 50392)
        self.assertEqual([len(each.calls) for each in servers], [1, 0])
        gateway = self.start("sample/cluster", f'providers.backend.endpoints = {json.dumps(endpoints)}\n'
                             'services.gateway.http = "127.0.0.1:0"').wait_ready()
        self.assertEqual(gateway.get("/price/tea").json["item"], "tea")
        self.assertEqual([len(each.calls) for each in servers], [2, 1])

    def test_fixed_endpoints_restart_in_turn_with_no_failed_call(self):
        ports = [self.reserve_port() for _ in range(2)]
        configs = [BACKEND.replace(":0", f":{port}").replace("far", str(port)) for port in ports]
        backends = [self.drill(each).wait_ready() for each in configs]
        gateway = self.drill(calling(*(f"localhost:{port}" for port in ports))).wait_ready()
        with steady_calls(gateway, "/call/0") as calls:
            for i, port in enumerate(ports):
                calls.wait_for(str(port))
                self.assertEqual(backends[i].stop(signal.SIGTERM), 0)
                backends[i] = self.drill(configs[i])
                calls.wait_for(str(port))
        self.assertEqual(calls.failures(), [])

    def test_an_endpoint_that_is_still_starting_is_passed_over(self):
        backends = [self.drill(BACKEND.replace("settings.", 'settings.startup = "hang"\nsettings.')), self.drill(BACKEND).wait_ready()]
        gateway = self.drill(calling(*("{}:{}".format(*each.address(protocol="rpc")) for each in backends))).wait_ready()
        self.assertEqual({gateway.get("/call/0").text for _ in range(4)}, {"far"})

    def test_a_frozen_endpoint_is_set_aside_and_probed(self):
        backends = [self.drill(BACKEND.replace("far", name)).wait_ready() for name in "ab"]
        gateway = self.drill(calling(*("{}:{}".format(*each.address(protocol="rpc")) for each in backends))).wait_ready()
        self.assertEqual({gateway.get("/call/0").text for _ in range(2)}, {"a", "b"})
        backends[0].send(signal.SIGSTOP)
        held = gateway.begin("/call/0")
        gateway.wait_for("endpoint_down")
        self.assertEqual({gateway.get("/call/0").text for _ in range(10)}, {"b"})
        backends[0].send(signal.SIGCONT)
        self.assertEqual(held().text, "a")
        eventually(lambda: gateway.get("/call/0").text == "a")

    def test_a_gateway_and_its_backend_in_one_process_stop_in_order(self):
        process = self.drill(QUICK + GATEWAY + '[services.back]\ntype = "drill"\nsettings.label = "near"')
        finish = process.wait_ready("back").wait_ready("drill").begin("/call/500")
        time.sleep(0.1)
        process.send(signal.SIGTERM)
        self.assertEqual((finish().text, process.wait()), ("near", 0))
        self.assertLess(process.position("transition", unit="drill", to="stopped"), process.position("transition", unit="back", to="stopping"))
