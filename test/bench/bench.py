"""Measures Troupe beside a peer in one run, and fails if a ratio misses its target."""

import argparse
import concurrent.futures
import contextlib
import dataclasses
import os
import pathlib
import re
import statistics
import subprocess
import sys
import threading
import urllib.request

HERE = pathlib.Path(__file__).resolve().parent
sys.path.insert(0, str(HERE.parent / "process"))

from harness import BUILD, Process  # noqa: E402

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


SUITES = {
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


def on_core(core):
    return ["taskset", "-c", str(core)]


@contextlib.contextmanager
def h2o(core, *upstream):
    with subprocess.Popen([*on_core(core), BUILD / "test/bench/h2o_peer", *upstream], stdout=subprocess.PIPE) as peer:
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


def requests_per_second(url, row, core, seconds):
    script = ["-s", HERE / "pipeline.lua"] if row.pipelined else []
    report = subprocess.run([*on_core(core), "wrk", "-t1", "-c64", f"-d{seconds}s", *script, url],
                            check=True, capture_output=True, text=True).stdout
    if "Non-2xx" in report or "Socket errors" in report:
        sys.exit(f"requests to {url} failed:\n{report}")
    return float(re.search(r"Requests/sec:\s*([\d.]+)", report)[1])


def measure(row, rounds, seconds):
    server_core, client_core = sorted(os.sched_getaffinity(0))[:2]
    with (h2o(client_core) as backend, h2o(server_core, backend + "/plaintext") as peer,
          Process(row.program, row.config.replace("BACKEND", backend), prefix=on_core(server_core)) as ours,
          scraped_every_second(ours.wait_ready())):
        urls = [ours.url(row.path), peer + row.path]
        if reply_of(urls[0]) != reply_of(urls[1]):
            sys.exit(f"the replies differ: {reply_of(urls[0])} and {reply_of(urls[1])}")
        rates = {url: [] for url in urls}
        for turn in range(rounds):
            for url in urls[:: 1 if turn % 2 == 0 else -1]:
                rates[url].append(requests_per_second(url, row, client_core, seconds))
        dropped = ours.metrics().get("troupe_trace_dropped_total", 0)
    return *rates.values(), f"  {dropped:,.0f} spans dropped" if dropped else ""


def summary(rates):
    return f"{statistics.median(rates):>9,.0f} ({min(rates) / 1000:,.0f}k to {max(rates) / 1000:,.0f}k)"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("suite", nargs="?", choices=SUITES, help="default: all")
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--seconds", type=int, default=3)
    options = parser.parse_args()
    if len(os.sched_getaffinity(0)) < 2:
        sys.exit("the benchmark needs two cores: one for the server and one for wrk")

    print(f"Requests a second: median (range) of {options.rounds} alternating runs of {options.seconds} s")
    print(f"{'':36} {'Troupe':>9}{'':21}{'h2o':>9}{'':17} ratio  target")
    missed = False
    for row in SUITES[options.suite] if options.suite else sum(SUITES.values(), []):
        ours, peers, remark = measure(row, options.rounds, options.seconds)
        ratio = statistics.median(ours) / statistics.median(peers)
        missed |= ratio < row.target
        verdict = (f"{row.target:5.1f}x" if row.target else "") + ("" if ratio >= row.target else "  MISSED")
        print(f"{row.title:36} {summary(ours):30}{summary(peers):26}{ratio:5.2f}x {verdict}{remark}", flush=True)
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
