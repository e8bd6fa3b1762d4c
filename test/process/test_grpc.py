"""gRPC, with Python's grpcio as the client and as the server."""

import concurrent.futures
import functools
import importlib
import queue
import signal
import socket
import sys
import time

import grpc
from harness import ROOT, TestCase, eventually, make_certificate
from relay import Relay
from servers import output_of, own_folder

TALLY = 'shutdown.notice = "0s"\n[services.tally]\nhttp = "127.0.0.1:0"\ngrpc = "127.0.0.1:0"\n'
CODE = grpc.StatusCode


@functools.cache
def messages(folder, name):
    sys.path.append(str(generated := own_folder()))
    output_of("protoc", f"--proto_path={folder}", f"--python_out={generated}", f"{name}.proto")
    return importlib.import_module(f"{name}_pb2")


def method(channel, module, service, name):
    described = module.DESCRIPTOR.services_by_name[service].methods_by_name[name]
    shape = "_".join("stream" if each else "unary" for each in (described.client_streaming, described.server_streaming))
    return getattr(channel, shape)(f"/{described.containing_service.full_name}/{name}", lambda sent: sent.SerializeToString(),
                                   getattr(module, described.output_type.name).FromString)


class Grpc(TestCase):
    def setUp(self):
        self.tally = messages(ROOT / "test", "tally")
        self.health = messages("/usr/share/grpc-proto/grpc/health/v1", "health")
        self.number = self.tally.Number

    def channel(self, process):
        return self.enterContext(grpc.insecure_channel("{}:{}".format(*process.wait_ready().address(protocol="grpc")),
                                                       [("grpc.enable_http_proxy", 0)]))

    def connect(self, config=TALLY):
        self.process = self.start("test/tally", config)
        self.link = self.channel(self.process)
        return functools.partial(method, self.link, self.tally, "Tally")

    def failure(self, call, *arguments, **options):
        with self.assertRaises(grpc.RpcError) as caught:
            call(*arguments, **options)
        return caught.exception.code(), caught.exception.details(), dict(caught.exception.trailing_metadata() or ()).get("troupe-code")

    def status(self):
        return method(self.link, self.health, "Health", "Check")(self.health.HealthCheckRequest(service="test.Tally")).status

    def test_the_demo_greets_and_can_be_explored(self):
        demo, reflection = messages(ROOT / "sample", "demo"), messages("/usr/share/grpc-proto/grpc/reflection/v1alpha", "reflection")
        process = self.start("sample/demo", 'components.db.url = "sqlite::memory:"\nservices.demo.grpc = "127.0.0.1:0"')
        channel = self.channel(process)
        self.assertEqual(method(channel, demo, "Greeter", "greet")(demo.Visitor(name="ada")).message, "Hello, ada!")
        asked = [reflection.ServerReflectionRequest(**each) for each in ({"list_services": ""}, {"file_containing_symbol": "demo.Greeter"})]
        listed, described = method(channel, reflection, "ServerReflection", "ServerReflectionInfo")(iter(asked))
        self.assertIn("demo.Greeter", [each.name for each in listed.list_services_response.service])
        self.assertIn(b"Visitor", described.file_descriptor_response.file_descriptor_proto[0])
        self.assertEqual(process.stop(), 0)

    def test_a_service_with_no_grpc_method_does_not_listen(self):
        port = self.reserve_port()
        self.drill(f'services.drill.grpc = "127.0.0.1:{port}"').wait_ready()
        self.assertRaises(ConnectionRefusedError, socket.create_connection, ("127.0.0.1", port))

    def test_every_shape_of_call(self):
        call = self.connect(TALLY + "instances = 2")
        numbers = [self.number(value=each) for each in range(1000)]
        self.assertEqual(call("Wait")(self.number(value=1), metadata=[("who", "ada")]).note, "ada")
        self.assertEqual(call("Sum")(iter(numbers)).value, sum(range(1000)))
        self.assertEqual(list(call("Count")(self.number(value=1000))), numbers)
        self.assertEqual([each.value for each in call("Double")(iter(numbers))], list(range(0, 2000, 2)))
        self.assertEqual(self.process.stop(), 0)

    def test_errors_keep_their_codes_and_details_stay_private(self):
        call = self.connect()
        self.assertEqual(self.failure(call("Wait"), self.number(note="refuse")), (CODE.ALREADY_EXISTS, "it is taken", "40907"))
        self.assertEqual(self.failure(call("Wait"), self.number(note="throw")), (CODE.INTERNAL, "internal error", "50000"))
        self.assertEqual(self.failure(call("Missing"), self.number())[0], CODE.UNIMPLEMENTED)
        self.assertEqual(self.failure(self.link.unary_unary("/test.Tally/Wait"), b"\xff")[0], CODE.INVALID_ARGUMENT)
        self.assertEqual(self.failure(call("Wait"), self.number(note="x" * 5_000_000))[0], CODE.RESOURCE_EXHAUSTED)
        self.assertEqual(self.process.stop(), 0)

    def test_a_call_ends_at_the_request_timeout(self):
        call = self.connect(TALLY.replace('grpc = "127.0.0.1:0"', 'grpc = {listen = "127.0.0.1:0", limits.request_timeout = "300ms"}'))
        self.assertEqual(self.failure(call("Wait"), self.number(value=60_000))[::2], (CODE.DEADLINE_EXCEEDED, "50492"))
        self.assertEqual(self.process.stop(), 0)

    def test_a_stream_that_is_broken_off_is_not_taken_for_whole(self):
        call = self.connect()
        for _ in range(30):
            source = queue.Queue()
            source.put(self.number(value=1))
            summing = call("Sum").future(iter(source.get, None))
            counting = call("Count")(self.number(value=10**12))
            next(counting)
            summing.cancel()
            counting.cancel()
            source.put(None)
        self.assertEqual((self.process.stop(), self.process.events("summed"), self.process.events("fault")), (0, [], []))

    def test_calls_wait_through_a_restart(self):
        call = self.connect()
        source = queue.Queue()
        self.addCleanup(source.put, None)
        source.put(self.number(value=1))
        next(idle := call("Double")(iter(source.get, None)))
        self.addCleanup(idle.cancel)
        call("Wait")(self.number(note="fail"))
        self.assertEqual(call("Wait")(self.number(value=1)).value, 1)
        self.process.wait_for("transition", 2, unit="tally", to="ready")

    def test_health_follows_readiness_and_a_stop_drains(self):
        call = self.connect(TALLY.replace("0s", "500ms", 1))
        serving, not_serving = self.health.HealthCheckResponse.SERVING, self.health.HealthCheckResponse.NOT_SERVING
        eventually(lambda: self.status() == serving)
        watch = method(self.link, self.health, "Health", "Watch")(self.health.HealthCheckRequest())
        self.assertEqual(next(watch).status, serving)
        waiting = call("Wait").future(self.number(value=1500))
        self.process.wait_for("waiting")
        self.process.send(signal.SIGTERM)
        self.assertEqual(next(watch).status, not_serving)
        self.assertEqual(waiting.result().value, 1500)
        self.assertEqual(self.process.wait(), 0)
        self.assertLess(self.process.stop_seconds, 5)

    def test_a_stop_waits_for_a_reply_that_is_read_slowly(self):
        process = self.start("test/tally", TALLY).wait_ready()
        relay = self.enterContext(Relay(process.address(protocol="grpc")[1]))
        channel = self.enterContext(grpc.insecure_channel(f"127.0.0.1:{relay.port}", [("grpc.http2.bdp_probe", 0), ("grpc.enable_http_proxy", 0)]))
        waiting = method(channel, self.tally, "Tally", "Wait").future(self.number(value=300, note="large"))
        process.wait_for("waiting")
        relay.cut()
        process.send(signal.SIGTERM)
        time.sleep(1.5)
        relay.mend()
        self.assertEqual((len(waiting.result().note), process.wait()), (3_000_000, 0))

    def test_a_stream_that_outlasts_the_stop_is_cut(self):
        call = self.connect('shutdown.timeout = "1s"\n' + TALLY)
        source = queue.Queue()
        self.addCleanup(source.put, None)
        source.put(self.number(value=1))
        stream = call("Double")(iter(source.get, None))
        next(stream)
        self.assertEqual(self.process.stop(), 3)
        self.assertEqual(self.failure(next, stream)[2], "50392")

    def test_the_client_calls_a_python_server(self):
        def wait(request, context):
            if request.note:
                context.abort(CODE.NOT_FOUND, "no such thing")
            time.sleep(request.value / 1000)
            return self.number(note=dict(context.invocation_metadata())["who"])

        def double(requests, context):
            yield from (self.number(value=2 * each.value) for each in requests)
            yield self.number(value=-1)

        coding = self.number.FromString, self.number.SerializeToString
        server = grpc.server(self.enterContext(concurrent.futures.ThreadPoolExecutor(2)), [grpc.method_handlers_generic_handler(
            "test.Tally", {"Wait": grpc.unary_unary_rpc_method_handler(wait, *coding), "Double": grpc.stream_stream_rpc_method_handler(double, *coding)})])
        port = server.add_insecure_port("127.0.0.1:0")
        server.start()
        self.addCleanup(server.stop, 0)
        process = self.start("test/tally", TALLY + f'settings.upstream = "127.0.0.1:{port}"').wait_ready()
        self.assertEqual(process.get("/wait/1").text, "tally")
        self.assertEqual(process.get("/double/3").json, [0, 2, 4, -1])
        self.assertEqual(process.get("/wait/1?note=x").json, {"code": 40400, "message": "no such thing"})
        self.assertEqual(process.get("/wait/1500").status, 504)
        server.stop(0).wait()
        self.assertEqual(process.get("/wait/1").status, 503)
        self.assertEqual(process.stop(), 0)

    def test_tls_and_codes_between_two_troupes(self):
        folder, port = self.folder(), self.reserve_port()
        make_certificate(folder)
        process = self.start("test/tally", f'''[services.tally]
            http = "127.0.0.1:0"
            grpc = {{listen = "127.0.0.1:{port}", tls = {{certificate = "cert.pem", key = "cert-key.pem"}}}}
            settings = {{upstream = "127.0.0.1:{port}", ca_file = "cert.pem"}}''', folder=folder).wait_ready()
        self.assertEqual(process.get("/wait/1?note=refuse").json, {"code": 40907, "message": "it is taken"})
        self.assertEqual(process.stop(), 0)
