"""Requests a second under wrk, beside libh2o."""

import concurrent.futures
import contextlib
import dataclasses
import functools
import re
import subprocess
import sys
import threading
import urllib.request

from rig import HERE, ON_FIRST_CORE, ON_OTHER_CORE, Contest
from harness import BUILD, Process

NODE = 'node.listen = "127.0.0.1:0"\n'
DEMO = NODE + 'components.db.url = "sqlite:demo.db"\nservices.demo.http = "127.0.0.1:0"\n'
DRILL = NODE + 'services.drill.http = "127.0.0.1:0"\n'
# BACKEND is another h2o, on wrk's core.
TRACED = DRILL + 'trace.otlp = "BACKEND"\n'
RELAY = NODE + 'services.showcase = {http = "127.0.0.1:0", settings.upstream = "BACKEND/plaintext"}\n'


@dataclasses.dataclass
class Row:
    title: str
    program: str
    config: str
    path: str
    pipelined: bool
    target: float = 0


ROWS = {
    "http": [
        Row("demo hello", "sample/demo", DEMO, "/api/v1/hello/ada", False, 1.0),
        Row("demo hello, pipelined 16 deep", "sample/demo", DEMO, "/api/v1/hello/ada", True, 4.0),
        Row("drill /plaintext, pipelined 16 deep", "test/drill", DRILL, "/plaintext", True, 5.5),
    ],
    "features": [
        Row("/plaintext, every request traced", "test/drill", TRACED, "/plaintext", False),
        Row("the same, pipelined 16 deep", "test/drill", TRACED, "/plaintext", True),
        Row("a call by the HTTP client", "test/showcase", RELAY, "/forward", False),
    ],
}


@contextlib.contextmanager
def h2o(prefix, *upstream):
    with subprocess.Popen([*prefix, BUILD / "test/bench/h2o_peer", *upstream], stdout=subprocess.PIPE) as peer:
        try:
            yield f"http://127.0.0.1:{int(peer.stdout.readline())}"
        finally:
            peer.kill()


@contextlib.contextmanager
def scraped_every_second(process):
    over = threading.Event()

    def scrape():
        while not over.wait(1):
            process.metrics()

    with concurrent.futures.ThreadPoolExecutor(1) as pool:
        scraping = pool.submit(scrape)
        try:
            yield
        finally:
            over.set()
        scraping.result()


def reply_of(url):
    with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(url) as reply:
        return reply.read(), reply.headers["Content-Type"], sorted({name.lower() for name in reply.headers})


def requests_per_second(url, row, seconds):
    script = ["-s", HERE / "pipeline.lua"] if row.pipelined else []
    report = subprocess.run([*ON_OTHER_CORE, "wrk", "-t1", "-c64", f"-d{seconds}s", *script, url],
                            check=True, capture_output=True, text=True).stdout
    if "Non-2xx" in report or "Socket errors" in report:
        sys.exit(f"requests to {url} failed:\n{report}")
    return float(re.search(r"Requests/sec:\s*([\d.]+)", report)[1])


def contests(rows):
    for row in rows:
        with (h2o(ON_OTHER_CORE) as backend, h2o(ON_FIRST_CORE, backend + "/plaintext") as peer,
              Process(row.program, row.config.replace("BACKEND", backend), prefix=ON_FIRST_CORE) as ours,
              scraped_every_second(ours.wait_ready())):
            urls = [ours.url(row.path), peer + row.path]
            if reply_of(urls[0]) != reply_of(urls[1]):
                sys.exit(f"the replies differ: {reply_of(urls[0])} and {reply_of(urls[1])}")

            def remark():
                dropped = ours.metrics().get("troupe_trace_dropped_total", 0)
                return f"{dropped:,.0f} spans dropped" if dropped else ""

            yield Contest(row.title, "h2o", *(functools.partial(requests_per_second, url, row) for url in urls), row.target, remark)
