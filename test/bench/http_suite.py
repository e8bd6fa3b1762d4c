"""Requests a second under wrk, and their latency at a set rate, beside libh2o."""

import concurrent.futures
import contextlib
import dataclasses
import functools
import json
import pathlib
import re
import ssl
import subprocess
import sys
import tempfile
import threading
import urllib.request

from rig import ON_FIRST_CORE, ON_OTHER_CORE, Contest
from harness import BUILD, Process, make_certificate
from servers import output_of

NODE = 'node.listen = "127.0.0.1:0"\n'
DEMO = NODE + 'components.db.url = "sqlite:demo.db"\nservices.demo.http = "127.0.0.1:0"\n'
DRILL = NODE + 'services.drill.http = "127.0.0.1:0"\n'
# BACKEND is another h2o, on wrk's core.
TRACED = DRILL + 'trace.otlp = "BACKEND"\n'
RELAY = NODE + 'services.showcase = {http = "127.0.0.1:0", settings.upstream = "BACKEND/plaintext"}\n'
WEB = NODE + 'services.web.http = "127.0.0.1:0"\n'
WEB_TLS = NODE + 'services.web.http = {listen = "127.0.0.1:0", tls = {certificate = "cert.pem", key = "cert-key.pem"}}\n'

ITEMS = json.dumps([{"id": 1_000_003 * number, "name": f"An item with the number {number}", "stocked": number % 3 == 0, "tags": ["new", f"aisle {number % 40}"]}
                    for number in range(683)], separators=(",", ":"))
BROWSER = {
    "User-Agent": "Mozilla/5.0 (X11; Linux x86_64) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/130.0.0.0 Safari/537.36",
    "Accept": "text/html,application/xhtml+xml,application/xml;q=0.9,image/avif,image/webp,image/apng,*/*;q=0.8",
    "Accept-Encoding": "gzip, deflate, br, zstd", "Accept-Language": "en-GB,en;q=0.9,de;q=0.8", "Cache-Control": "max-age=0",
    "Cookie": "; ".join(f"cookie{number}={'0123456789abcdef' * 3}" for number in range(6)), "Referer": "https://shop.example/catalogue?page=2",
    "Sec-Ch-Ua": '"Chromium";v="130", "Not?A_Brand";v="99"', "Sec-Ch-Ua-Mobile": "?0", "Sec-Ch-Ua-Platform": '"Linux"', "Sec-Fetch-Dest": "document",
    "Sec-Fetch-Mode": "navigate", "Sec-Fetch-Site": "same-origin", "Sec-Fetch-User": "?1", "Upgrade-Insecure-Requests": "1",
}


@dataclasses.dataclass
class Row:
    title: str
    program: str
    config: str
    path: str
    target: float = 0
    depth: int = 1
    connections: int = 64
    body: str = ""
    headers: dict = dataclasses.field(default_factory=dict)
    # Requests go to these in turn, in place of `path`.
    paths: list = dataclasses.field(default_factory=list)
    is_paced: bool = False

    def script(self):
        """For wrk."""
        headers = ", ".join(f"[{json.dumps(name)}] = {json.dumps(value)}" for name, value in self.headers.items())
        script = f"wrk.headers = {{{headers}}}\n" + (f'wrk.method, wrk.body = "POST", [==[{self.body}]==]\n' if self.body else "")
        if self.depth == 1 and not self.paths:
            return script
        paths = ", ".join(map(json.dumps, self.paths or [self.path]))
        return script + (f"init = function() all, turn = {{}}, 0 for i, path in ipairs({{{paths}}}) do all[i] = wrk.format(nil, path):rep({self.depth}) end end\n"
                         "request = function() turn = turn % #all + 1 return all[turn] end")


HELLO, SUBJECT = "/api/v1/hello/ada", "test/bench/subject"
ROWS = {
    "http": [
        Row("HTTP, the demo's hello", "sample/demo", DEMO, HELLO, 1.0),
        Row("HTTP, the same pipelined 16 deep", "sample/demo", DEMO, HELLO, 4.0, depth=16),
        Row("HTTP, plain text pipelined 16 deep", "test/drill", DRILL, "/plaintext", 5.5, depth=16),
        Row("HTTP, p99 at half of h2o's peak rate", "sample/demo", DEMO, HELLO, 1.0, is_paced=True),
        Row("HTTP, 10,000 connections", "sample/demo", DEMO, HELLO, 1.0, connections=10_000),
        Row("HTTP, 64 KiB of JSON echoed as bytes", SUBJECT, WEB, "/echo", 1.0, body=ITEMS),
        Row("HTTP, 64 KiB of JSON parsed and written", SUBJECT, WEB, "/recode", 1.0, body=ITEMS),
        Row("HTTP, 500 routes and a browser's headers", SUBJECT, WEB, "/api/v2/resource250/7", 1.0, headers=BROWSER,
            paths=[f"/api/v2/resource{number}/7" for number in range(500)]),
        Row("HTTP over TLS", SUBJECT, WEB_TLS, "/plaintext", 1.0),
    ],
    "features": [
        Row("HTTP, every request traced", "test/drill", TRACED, "/plaintext"),
        Row("HTTP, traced and pipelined 16 deep", "test/drill", TRACED, "/plaintext", depth=16),
        Row("HTTP, relayed by the client", "test/showcase", RELAY, "/forward"),
    ],
}


@contextlib.contextmanager
def h2o(prefix, *arguments):
    with subprocess.Popen([*prefix, BUILD / "test/bench/h2o_peer", *arguments], stdout=subprocess.PIPE) as peer:
        try:
            yield f"http{'s' if len(arguments) == 2 else ''}://127.0.0.1:{int(peer.stdout.readline())}"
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


def reply_of(url, row, folder):
    trust = urllib.request.HTTPSHandler(context=ssl.create_default_context(cafile=folder / "cert.pem"))
    request = urllib.request.Request(url, row.body.encode() or None, row.headers)
    with urllib.request.build_opener(urllib.request.ProxyHandler({}), trust).open(request) as reply:
        return reply.read(), reply.headers["Content-Type"], sorted({name.lower() for name in reply.headers})


def requests_per_second(url, row, folder, seconds):
    (script := folder / "wrk.lua").write_text(row.script())
    report = output_of(*ON_OTHER_CORE, "wrk", "-t1", f"-c{row.connections}", f"-d{seconds}s", "--timeout=10s", "-s", script, url)
    if "Non-2xx" in report or "Socket errors" in report:
        sys.exit(f"requests to {url} failed:\n{report}")
    return float(re.search(r"Requests/sec:\s*([\d.]+)", report)[1])


def p99_microseconds(url, rate, seconds):
    port, path = re.fullmatch(r".*:(\d+)(/.*)", url).groups()
    return float(output_of(*ON_OTHER_CORE, BUILD / "test/bench/paced_client", port, path, str(rate()), str(seconds))) * 1e6


def contest_of(row, ours, urls, folder):
    def remark():
        dropped = ours.metrics().get("troupe_trace_dropped_total", 0)
        return f"{dropped:,.0f} spans dropped" if dropped else ""

    if not row.is_paced:
        return Contest(row.title, "h2o", *(functools.partial(requests_per_second, url, row, folder) for url in urls), row.target, remark)
    rate = functools.cache(lambda: requests_per_second(urls[1], row, folder, 2) / 2)
    return Contest(row.title, "h2o", *(functools.partial(p99_microseconds, url, rate) for url in urls), row.target,
                   lambda: f"at {rate():,.0f}/s", unit="µs")


def contests(rows):
    with tempfile.TemporaryDirectory() as name:
        make_certificate(folder := pathlib.Path(name))
        for row in rows:
            tls = [folder / "cert.pem", folder / "cert-key.pem"] if row.config == WEB_TLS else []
            with (h2o(ON_OTHER_CORE) as backend, h2o(ON_FIRST_CORE, *tls or [backend + "/plaintext"]) as peer,
                  Process(row.program, row.config.replace("BACKEND", backend), prefix=ON_FIRST_CORE, folder=folder) as ours,
                  scraped_every_second(ours.wait_ready())):
                urls = [ours.url(row.path).replace("http:", "https:" if tls else "http:"), peer + row.path]
                if len({repr(reply_of(url, row, folder)) for url in urls}) != 1:
                    sys.exit(f"the replies to {row.path} differ")
                yield contest_of(row, ours, urls, folder)
