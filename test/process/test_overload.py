"""More than a process can take: it refuses the excess, keeps its memory and its probes, and comes back by itself."""

import asyncio
import collections
import contextlib
import itertools
import json
import resource
import statistics
import struct
import threading
import time

import rpcx
from harness import BUILD, PATIENCE, TestCase, eventually

MIB = 1 << 20
OVERLOADED = 50390
# ThreadSanitizer keeps several bytes for each.
SHADOW = 5 if "thread" in BUILD.name else 1
# Each call keeps the loop busy for 20 ms, so it can serve 50 a second.
SPIN_MS, RATE, SECONDS = 20, 500, 7

Answer = collections.namedtuple("Answer", "sent seconds code")


async def http_code(address, path):
    """200, or the code of the error."""
    reader, writer = await asyncio.open_connection(*address)
    with contextlib.closing(writer):
        writer.write(f"GET {path} HTTP/1.1\r\nHost: test\r\nConnection: close\r\n\r\n".encode())
        head, _, body = (await reader.read()).partition(b"\r\n\r\n")
        return 200 if head.startswith(b"HTTP/1.1 200") else json.loads(body)["code"]


class RpcLine:
    """One connection with any number of calls under way."""

    async def open(self, address):
        self.reader, self.writer = await asyncio.open_connection(*address)
        self.waiting, self.numbers = {}, itertools.count()
        self.reading = asyncio.create_task(self._read())
        return self

    async def _read(self):
        while True:
            sequence, size = struct.unpack(">4xQI", await self.reader.readexactly(16))
            body = await self.reader.readexactly(size)
            self.waiting.pop(sequence).set_result(200 if b"__rpcx_error__" not in body else OVERLOADED if b"50390" in body else body)

    async def code(self, method, value):
        answer = self.waiting[sequence := next(self.numbers)] = asyncio.get_running_loop().create_future()
        self.writer.write(bytes(rpcx.Frame("drill", method, json.dumps(value).encode(), sequence=sequence)))
        return await answer

    def close(self):
        self.reading.cancel()
        self.writer.close()


async def offer(call, rate):
    """Begins `rate` calls a second, however slowly they are answered."""
    start = time.monotonic()

    async def timed():
        sent = time.monotonic()
        code = await asyncio.wait_for(call(), PATIENCE)
        return Answer(sent - start, time.monotonic() - sent, code)

    begun = []
    for number in range(rate * SECONDS):
        await asyncio.sleep(start + number / rate - time.monotonic())
        begun.append(asyncio.create_task(timed()))
    return await asyncio.gather(*begun)


class Overload(TestCase):
    @classmethod
    def setUpClass(cls):
        _, most = resource.getrlimit(resource.RLIMIT_NOFILE)
        resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))

    def serve(self, limits="", **options):
        port = f'{{listen = "127.0.0.1:0", limits = {{{limits}}}}}'
        # AddressSanitizer would hold on to all that is freed.
        self.process = self.drill(f'node.listen = "127.0.0.1:0"\nservices.drill = {{http = {port}, rpc = {port}}}',
                                  env={"ASAN_OPTIONS": "quarantine_size_mb=1"}, **options).wait_ready()
        self.http, self.rpc = self.process.address(), self.process.address(protocol="rpc")
        self.resident = self.process.resident_bytes()

    def assert_probes_answer(self):
        for unit, path in [(None, "/healthz"), (None, "/readyz"), ("node", "/readyz"), ("node", "/metrics")]:
            self.assertIn(self.process.get(path, unit).status, [200, 503] if path == "/readyz" else [200], (unit, path))
        # A machine that is busy may hold the loop up for a second, which counts as not ready.
        eventually(lambda: self.process.get("/readyz").status == 200, "readiness")

    def assert_comes_back(self):
        def serves():
            with rpcx.Client(self.rpc) as client:
                reply = client.call("drill", "spin", 0)
            return reply and not reply.flags & rpcx.ERROR and self.process.get("/plaintext").status == 200

        eventually(serves, "service")

    def assert_growth_below(self, limit):
        self.assertLess(self.process.resident_bytes() - self.resident, limit * SHADOW)

    # -- ten times capacity

    async def with_probes(self, call):
        return await asyncio.gather(offer(call, RATE), offer(lambda: http_code(self.http, "/readyz"), 10),
                                    offer(lambda: http_code(self.process.address("node"), "/readyz"), 10))

    def assert_sheds(self, answers, probes, node_probes):
        """Without shedding, the last would wait for a minute."""
        self.assertEqual({each.code for each in answers}, {200, OVERLOADED})
        self.assertEqual({each.code for each in node_probes if each.sent > SECONDS - 2} | {each.code for each in probes[-20:]}, {200})
        late = [each for each in answers if each.sent > SECONDS - 2]
        self.assertLess(statistics.median(each.seconds for each in late + probes[-20:]), 1)
        self.assertGreater(sum(each.code == 200 for each in late), 10)
        self.assert_comes_back()

    def test_ten_times_capacity_over_http(self):
        self.serve()
        self.assert_sheds(*asyncio.run(self.with_probes(lambda: http_code(self.http, f"/spin/{SPIN_MS}"))))

    def test_ten_times_capacity_over_a_few_rpc_connections(self):
        async def load():
            lines = [await RpcLine().open(self.rpc) for _ in range(4)]
            turns = itertools.cycle(lines)
            answers = await self.with_probes(lambda: next(turns).code("spin", SPIN_MS))
            for each in lines:
                each.close()
            return answers

        self.serve()
        self.assert_sheds(*asyncio.run(load()))

    def test_suspended_calls_past_max_requests_are_refused_before_any_ends(self):
        self.serve("max_requests = 50")
        with rpcx.Client(self.rpc) as client:
            client.send(*(rpcx.Frame("drill", "sleep", b"1000", sequence=number) for number in range(500)))
            codes = [client.read().metadata.get("__troupe_code") for _ in range(500)]
        self.assertEqual(codes, [str(OVERLOADED)] * 450 + [None] * 50)

    # -- slow clients

    def hold(self, address, sent):
        """A connection that sends this much and then neither sends nor reads."""
        held = self.enterContext(rpcx.Client(address))
        with contextlib.suppress(ConnectionError):
            held.socket.sendall(sent)
        return held

    def test_slow_senders(self):
        self.serve('max_buffered = "16MiB"')
        frame = bytes(rpcx.Frame("drill", "echo", b"x" * MIB))
        request = f"POST /echo HTTP/1.1\r\nHost: test\r\nContent-Length: {MIB}\r\n\r\n".encode() + b"x" * MIB
        held = []
        for _ in range(400):
            held.append(self.hold(self.http, request[:-1]))
            self.hold(self.rpc, frame[:-1])
        self.assert_growth_below(300 * MIB)
        self.assert_probes_answer()
        self.assertEqual(self.process.get("/plaintext").status, 200)
        self.assertEqual({each.source.read(12) for each in held}, {b"HTTP/1.1 503", b"HTTP/1.1 408"})
        eventually(lambda: self.process.request("POST", "/echo", b"x" * MIB).status == 200, "room for a large request")
        self.assert_comes_back()

    def test_idle_connections_hold_nothing_against_large_calls(self):
        self.serve('max_buffered = "8MiB"')
        for _ in range(40):
            client = self.enterContext(rpcx.Client(self.rpc))
            self.assertEqual(len(client.call("drill", "echo", b"x" * 400_000, rpcx.RAW).body), 400_000)

    def test_slow_readers(self):
        self.serve('max_buffered = "64MiB"')
        # The kernel takes up to half of each reply.
        for _ in range(100):
            for address, request in [(self.http, f"GET /bytes/{8 * MIB} HTTP/1.1\r\nHost: test\r\n\r\n".encode()),
                                     (self.rpc, bytes(rpcx.Frame("drill", "bytes", str(8 * MIB).encode())))]:
                self.hold(address, request).socket.recv(1)
        self.assert_probes_answer()
        self.assert_growth_below(1200 * MIB)
        self.assert_comes_back()

    def test_running_out_of_descriptors(self):
        self.serve(prefix=["prlimit", "--nofile=256:256"])
        over = threading.Event()

        def flood():
            with contextlib.ExitStack() as held:
                for _ in range(1500):
                    held.enter_context(rpcx.Client(self.http))
                    if over.wait(0.005):
                        return

        for address in [self.http] * 240 + [self.rpc] * 10:
            self.hold(address, b"")
        flooding = threading.Thread(target=flood)
        flooding.start()
        try:
            for _ in range(3):
                self.assert_probes_answer()
        finally:
            over.set()
            flooding.join()
        self.assert_comes_back()  # Though none of the first has hung up.
        self.assertTrue(any("few descriptors are left" in record["message"] for record in self.process.log))
        self.assertFalse(any("cannot accept" in record["message"] for record in self.process.log))
        self.assertEqual(self.process.stop(), 0)
