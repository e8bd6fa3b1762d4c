"""Metrics as promtool reads them, and traces as a collector gets them."""

import json
import shutil
import socket
import subprocess
import threading

from harness import ROOT, TestCase, eventually
from mock_server import MockServer
from servers import Redis

PROMTOOL = shutil.which("promtool") or ROOT / ".cache/usr/bin/promtool"
WEB = 'node.listen = "127.0.0.1:0"\n[services.showcase]\nhttp = "127.0.0.1:0"\n'
TRACE, CALLER = "0af7651916cd43dd8448eb211c80319c", "b7ad6b7169203331"


class Metrics(TestCase):
    def check_with_promtool(self, process):
        done = subprocess.run([PROMTOOL, "check", "metrics"], input=process.get("/metrics", "node").body,
                              capture_output=True, check=False)
        self.assertEqual((done.returncode, done.stderr + done.stdout), (0, b""))

    def test_the_built_in_metrics(self):
        collector = self.enterContext(MockServer())
        drill = self.drill(f"""node.listen = "127.0.0.1:0"
            trace.otlp = "{collector.url}"
            components.db.url = "sqlite::memory:"
            services.drill = {{http = "127.0.0.1:0", settings = {{uses = ["db"], block = "polite"}}}}""").wait_ready()
        for path in ["/sleep/1", "/sleep/2", "/throw", "/no/such/path", "/spin/600", "/fail", "/plaintext"]:
            drill.get(path)
        eventually(lambda: drill.get("/readyz").status == 200)
        self.check_with_promtool(drill)
        metrics = drill.metrics()
        self.assertLessEqual({
            'troupe_http_requests_total{unit="drill",method="GET",route="/sleep/{ms}",status="200"}': 2,
            'troupe_http_requests_total{unit="drill",route="unmatched",status="404"}': 1,
            'troupe_unit_state{unit="drill",kind="service",state="ready"}': 1,
            'troupe_unit_restarts_total{unit="drill",kind="service"}': 1,
            'troupe_unit_faults_total{unit="drill"}': 1,
            'troupe_component_holders{component="db"}': 1,
            "troupe_ready": 1,
        }.items(), metrics.items())
        self.assertGreater(metrics['troupe_loop_lag_seconds_sum{loop="loop-0"}'], 0.25)
        self.assertGreater(metrics['troupe_http_request_duration_seconds_sum{unit="drill",method="GET",route="/spin/{ms}"}'], 0.599)
        self.assertAlmostEqual(metrics["process_resident_memory_bytes"] / drill.resident_bytes(), 1, delta=0.2)

    def test_users_metrics_and_any_text_in_a_label(self):
        web = self.start("test/showcase", WEB)
        for item in ["tea", "tea", "a%22%7D%201%0Afake%5C", "%FF"]:
            web.get(f"/sell/{item}")
        self.check_with_promtool(web)
        self.assertLessEqual({
            'sales_total{unit="showcase",item="tea"}': 2,
            'sales_total{unit="showcase",item="a\\"} 1\\nfake\\\\"}': 1,
            'sales_total{unit="showcase",item="\ufffd"}': 1,
            'stock{unit="showcase"}': -4,
            'price_euros_sum{unit="showcase"}': 10,
        }.items(), web.metrics().items())


class Traces(TestCase):
    def traced(self, answer=lambda call: (200, {}, b"{}"), more=""):
        self.collector = self.enterContext(MockServer(answer))
        return self.start("test/showcase", WEB + f'[trace]\notlp = "{self.collector.url}"\n{more}').wait_ready()

    def test_spans_follow_their_request_and_are_flushed_at_shutdown(self):
        web = self.traced(more='headers.Authorization = "Basic s3cret"')
        other = web.begin("/traced/200ms")
        web.get("/traced/1ms", headers={"traceparent": f"00-{TRACE}-{CALLER}-01"})
        other()
        self.assertEqual(web.stop(), 0)
        self.assertEqual({(call.path, call.headers["Content-Type"], call.headers["Authorization"]) for call in self.collector.calls},
                         {("/v1/traces", "application/json", "Basic s3cret")})
        self.assertEqual(len(self.collector.spans()), 8)
        spans = {span["name"]: span for span in self.collector.spans() if span["traceId"] == TRACE}
        server = spans["GET /traced/{delay}"]
        self.assertEqual([server[key] for key in ["parentSpanId", "kind", "service.name", "http.response.status_code"]],
                         [CALLER, 2, "showcase", "204"])
        self.assertEqual([spans[name]["parentSpanId"] for name in ["outer", "offloaded", "job"]],
                         [server["spanId"], spans["outer"]["spanId"], server["spanId"]])
        self.assertEqual((spans["outer"]["delay"], spans["offloaded"]["ratio"], spans["job"]["status"]["code"]), ("1ms", 0.5, 2))
        self.assertGreaterEqual(int(spans["outer"]["endTimeUnixNano"]) - int(spans["outer"]["startTimeUnixNano"]), 1_000_000)
        self.assertIn("in the job", [record["message"] for record in web.log if record.get("trace_id") == TRACE])

    def outgoing(self, web, headers):
        callee = self.enterContext(MockServer())
        web.request("POST", "/call", json.dumps({"url": callee.url}), headers)
        return callee.calls[0].headers

    def test_a_call_carries_the_trace_on(self):
        web = self.traced()
        sent = self.outgoing(web, {"traceparent": f"00-{TRACE}-{CALLER}-01", "tracestate": "a=1"})
        client = eventually(lambda: [span for span in self.collector.spans() if span["kind"] == 3])[0]
        self.assertEqual((sent["traceparent"], sent["tracestate"]), (f"00-{TRACE}-{client['spanId']}-01", "a=1"))

    def test_without_a_collector_a_trace_is_only_passed_on(self):
        web = self.start("test/showcase", WEB)
        self.assertEqual(self.outgoing(web, {"traceparent": f"00-{TRACE}-{CALLER}-01"})["traceparent"], f"00-{TRACE}-{CALLER}-01")
        self.assertIsNone(self.outgoing(web, {"traceparent": "junk"})["traceparent"])

    def test_the_callers_choice_to_sample_beats_the_rate(self):
        for rate, flags, expected in [(0, "01", [TRACE]), (1, "00", [])]:
            web = self.traced(more=f"sample = {rate}")
            self.assertTrue(self.outgoing(web, {"traceparent": f"00-{TRACE}-{CALLER}-{flags}"})["traceparent"].endswith(flags))
            if rate == 0:
                self.assertTrue(self.outgoing(web, {})["traceparent"].endswith("-00"))
            self.assertEqual(web.stop(), 0)
            self.assertEqual(list({span["traceId"] for span in self.collector.spans()}), expected)

    def test_only_a_passing_refusal_is_tried_again(self):
        statuses = [503, 429, 400]
        web = self.traced(lambda call: (statuses.pop(0) if statuses else 200, {}, b""))
        web.get("/say/a")
        eventually(lambda: web.metrics()["troupe_trace_dropped_total"] == 1)
        self.assertEqual(len({call.body for call in self.collector.calls}), 1)
        self.assertEqual(len(self.collector.calls), 3)

    def test_a_collector_that_hangs_costs_spans_and_a_second_at_shutdown(self):
        over = threading.Event()
        self.addCleanup(over.set)
        web = self.traced(lambda call: over.wait(60) and None)
        with web.connect() as connection:
            reader = threading.Thread(target=lambda: all(iter(lambda: connection.recv(1 << 20), b"")))
            reader.start()
            connection.sendall(b"GET /say/a HTTP/1.1\r\nHost: x\r\n\r\n" * 50_000)
            connection.shutdown(socket.SHUT_WR)
            reader.join()
        metrics = web.metrics()
        self.assertLessEqual(metrics["troupe_trace_queue"], 32_768)
        self.assertGreater(metrics["troupe_trace_dropped_total"], 10_000)
        self.assertEqual(web.stop(), 0)
        self.assertLess(web.stop_seconds, 8)  # A call to the collector may take 10 s.
        self.assertTrue(web.events("trace_export"))

    def test_a_call_to_a_component_is_a_span_of_its_request(self):
        redis, collector = self.enterContext(Redis()), self.enterContext(MockServer())
        process = self.start("test/patron", f'trace.otlp = "{collector.url}"\nservices.patron.http = "127.0.0.1:0"\n'
                             + redis.table()).wait_ready()
        process.get("/write/private")
        self.assertEqual(process.stop(), 0)
        spans = {span["name"]: span for span in collector.spans()}
        self.assertEqual(spans["INCR"]["parentSpanId"], spans["GET /write/{key}"]["spanId"])
        self.assertNotIn("private", json.dumps(spans))
