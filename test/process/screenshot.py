"""Takes the README's picture of the live page: python3 test/process/screenshot.py doc/live-page.png"""

import json
import pathlib
import subprocess
import sys
import time

from browser import Browser
from harness import Process

CONFIG = """
shutdown.timeout = "8s"
node = {listen = "127.0.0.1:0", token = "t"}
components = {db.url = "sqlite::memory:", archive.url = "sqlite::memory:"}
services.orders = {type = "drill", http = "127.0.0.1:0", instances = 2, settings = {uses = ["db"], block = "polite"}}
workers.mailer = {type = "drill", settings = {uses = ["db"], shutdown = "hang"}}
"""
TOKEN = {"Authorization": "Bearer t"}

with Browser() as browser, Process("test/drill", CONFIG) as drill:
    drill.wait_ready()
    browser.open(drill.url("/", "node"))
    loads = [subprocess.Popen(["wrk", "-t1", "-c4", "-d7s", drill.url(path)], stdout=subprocess.DEVNULL)
             for path in ["/plaintext", "/sleep/20"]]
    time.sleep(2)
    drill.get("/fail")
    time.sleep(1)
    drill.request("PUT", "/v1/units/reports", json.dumps({"kind": "worker", "type": "drill", "settings": {"uses": ["warehouse"]}}), TOKEN, "node")
    time.sleep(1)
    drill.client("node").request("DELETE", "/v1/units/mailer", headers=TOKEN)
    time.sleep(2.5)
    pathlib.Path(sys.argv[1]).write_bytes(browser.screenshot())
    for load in loads:
        load.wait()
