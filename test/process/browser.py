"""Headless Chromium, through the few WebDriver calls that the tests need."""

import base64
import http.client
import json
import re
import subprocess
import tempfile

ARGUMENTS = ["--headless", "--no-sandbox", "--disable-gpu", "--disable-dev-shm-usage", "--window-size=1280,1160",
             "--no-proxy-server", "--disable-background-networking", "--disable-component-update",
             "--host-resolver-rules=MAP *.test 127.0.0.1, MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]


class Browser:
    def __enter__(self):
        self._profile = tempfile.TemporaryDirectory(ignore_cleanup_errors=True)
        self._driver = subprocess.Popen(["chromedriver", "--port=0"], stdout=subprocess.PIPE, text=True)
        self._port = next(int(found[1]) for line in self._driver.stdout if (found := re.search(r"successfully on port (\d+)", line)))
        self._session = "/session"
        options = {"goog:chromeOptions": {"args": [*ARGUMENTS, f"--user-data-dir={self._profile.name}"]},
                   "goog:loggingPrefs": {"browser": "ALL"}}
        self._session += "/" + self._call("POST", "", {"capabilities": {"alwaysMatch": options}})["sessionId"]
        return self

    def __exit__(self, *failure):
        with self._driver, self._profile:
            try:
                self._call("DELETE", "")
            finally:
                self._driver.terminate()

    def _call(self, method, path, body=None):
        client = http.client.HTTPConnection("127.0.0.1", self._port, timeout=120)
        client.request(method, self._session + path, None if body is None else json.dumps(body))
        with client.getresponse() as reply:
            value = json.load(reply)["value"]
        client.close()
        assert reply.status == 200, value
        return value

    def open(self, url):
        self._call("POST", "/url", {"url": url})

    def evaluate(self, expression):
        return self._call("POST", "/execute/sync", {"script": f"return {expression}", "args": []})

    def type(self, selector, text):
        """A final line break presses Enter."""
        element = self._call("POST", "/element", {"using": "css selector", "value": selector})
        self._call("POST", f"/element/{next(iter(element.values()))}/value", {"text": text})

    def table(self, identifier):
        return self.evaluate(f"[...document.getElementById('{identifier}').rows].map(r => [...r.cells].map(c => c.textContent))")

    def console(self):
        return [entry["message"] for entry in self._call("POST", "/se/log", {"type": "browser"})]

    def screenshot(self):
        return base64.b64decode(self._call("GET", "/screenshot"))
