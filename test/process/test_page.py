"""The live page, in headless Chromium."""

import json
import signal
import urllib.parse

from browser import Browser
from harness import TestCase, eventually
from servers import Etcd

CONFIG = """
node = {listen = "127.0.0.1:0", token = "s3cret"}
components.db.url = "sqlite::memory:"
[services.drill]
http = "127.0.0.1:0"
settings = {uses = ["db"], block = "polite", shutdown = "hang"}
"""


class Page(TestCase):
    @classmethod
    def setUpClass(cls):
        cls.browser = cls.enterClassContext(Browser())

    def setUp(self):
        self.node = self.drill(CONFIG).wait_ready()
        self.browser.open("about:blank")
        self.browser.console()

    def verdict(self):
        return self.browser.evaluate("document.getElementById('verdict').textContent")

    def row(self, table, text):
        return eventually(lambda: [row for row in self.browser.table(table) if text in " ".join(row)], f"{text} in {table}")[0]

    def test_it_shows_the_other_nodes(self):
        discovery = f'discovery.url = "etcd://127.0.0.1:{self.enterContext(Etcd()).port}"\n'
        other = self.drill(discovery + 'workers."<b>".type = "drill"')
        self.browser.open(self.drill(discovery + CONFIG).url("/", "node"))
        eventually(lambda: self.row("nodes", str(other.popen.pid))[3:] == ["ready", "<b>"])

    def test_it_follows_the_tree_the_requests_and_a_slow_stop(self):
        self.browser.open(self.node.url("/", "node"))
        self.assertEqual(self.row("units", "drill/block")[:3], ["   └─ drill/block", "block", "ready"])
        self.assertEqual(self.row("components", "db"), ["db", "connected", "1", "drill"])
        self.assertEqual((self.verdict(), self.browser.console()), ("ready", []))
        self.assertEqual(self.browser.evaluate("performance.getEntriesByType('resource').filter(e => !e.name.startsWith(origin))"), [])

        for _ in range(5):
            self.node.get("/sleep/30")
        route = eventually(lambda: (row := self.row("routes", "GET /sleep/{ms}"))[-1] == "5" and row)
        self.assertGreater(float(route[2]), 0)
        self.assertRegex(route[4], r"≤ (50|100|250|500) ms")

        self.node.send(signal.SIGINT)
        self.assertEqual(self.row("units", "awaiting the shutdown hook")[:3], ["└─ drill", "service", "stopping"])
        self.assertEqual(self.browser.evaluate("[...document.querySelectorAll('#units tr:last-child .track div')].map(d => d.className)"),
                         ["pending", "ready", "stopping", "step", "step"])
        self.node.stop(signal.SIGINT)
        eventually(lambda: self.verdict() == "unreachable")

    def test_names_and_errors_show_as_text(self):
        name, error = "<img src=x onerror=alert(1)>", "<b>bold</b>"
        self.node.request("PUT", "/v1/units/" + urllib.parse.quote(name), json.dumps({"type": "drill", "settings": {"uses": [error]}}),
                          {"Authorization": "Bearer s3cret"}, "node")
        self.browser.open(self.node.url("/", "node"))
        self.assertIn(error, self.row("units", name)[4])
        self.assertIn(name, self.row("events", error)[1])
        self.assertEqual((self.verdict(), self.browser.evaluate("document.querySelectorAll('img, b').length")), ("not ready", 0))

    def test_under_a_foreign_name_it_asks_for_the_token(self):
        self.browser.open(self.node.url("/", "node").replace("127.0.0.1", "node.test"))
        eventually(lambda: self.verdict() == "locked")
        self.assertEqual(self.browser.table("units"), [])
        self.browser.type("#token", "s3cret\n")
        self.row("units", "drill")
        self.row("events", "ready")
