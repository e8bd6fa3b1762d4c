"""The public headers, as installed: each compiles alone, and a misuse gives one error that says what to do."""

import concurrent.futures
import os
import pathlib
import re
import subprocess
import tempfile
import unittest

from toolchain import COMPILER, install, pkg_config, pkg_config_path
from harness import ROOT

PRELUDE = """
#include <troupe/troupe.hpp>
struct plain { int number; };
struct note { std::string text; };
BOOST_DESCRIBE_STRUCT(note, (), (text))
"""
USE = "void use(troupe::app& app, troupe::env& env, troupe::http::router& http, troupe::rpc::methods& rpc) {{ {} }}"
NOT_DESCRIBED = "BOOST_DESCRIBE_STRUCT"
MISUSES = {
    'http.get("/", 5);': "an HTTP handler takes",
    'http.get("/", [](auto&, auto&) {});': "an HTTP handler takes",
    'http.post("/", [](note, int) {});': "an HTTP handler takes",
    'http.post("/", [](troupe::http::request) {});': "an HTTP handler takes",
    'http.post("/", [](note&) {});': "an HTTP handler takes",
    'http.post("/", [](plain) {});': NOT_DESCRIBED,
    'http.get("/", [] { return plain{}; });': NOT_DESCRIBED,
    'http.get("/", []() -> troupe::task<std::vector<plain>> { co_return std::vector<plain>{}; });': NOT_DESCRIBED,
    "http.use([] {});": "middleware is",
    'rpc.add("m", [](auto) {});': "an RPC handler",
    'rpc.add("m", [](note, int) {});': "an RPC handler",
    'rpc.add("m", [](plain) {});': NOT_DESCRIBED,
    'rpc.add("m", [] { return plain{}; });': NOT_DESCRIBED,
    'rpc.add(troupe::rpc::method<note, int>{"m"}, [](note sent) { return sent; });': "that its rpc::method declares",
    'app.add<plain>("u");': "a unit derives from",
    'struct unit : troupe::worker<plain> {}; app.add<unit>("u");': NOT_DESCRIBED,
    'struct unit : troupe::worker<> {}; app.add<unit>("u", 5);': "no constructor for the arguments",
    "env.job([](int) {});": "takes no arguments",
    "env.every(std::chrono::seconds{1}, [](int) {});": "takes no arguments",
    "env.post([]() -> troupe::task<> { co_return; });": "would never run",
    "(void)env.offload([]() -> troupe::task<> { co_return; });": "offloaded work is a plain function",
    'env.block("b", [] {});': "a Block is a coroutine",
}


class Headers(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.prefix = install(pathlib.Path(cls.enterClassContext(tempfile.TemporaryDirectory())))
        cls.flags = pkg_config(cls.prefix, "--cflags", *(path.stem for path in pkg_config_path(cls.prefix).iterdir()))

    def errors_in(self, sources):
        def errors(source):
            done = subprocess.run([*COMPILER.split(), "-std=c++23", "-fsyntax-only", *self.flags, "-xc++", "-"], input=source, capture_output=True, text=True, check=False)
            return re.findall(r"error: (.*)", done.stderr)

        with concurrent.futures.ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
            return list(pool.map(errors, sources))

    def public_headers(self):
        """Those that the manual or a sample names, and all that they include."""
        names, files = [], [*ROOT.glob("doc/*.md"), *ROOT.glob("sample/**/*.[ch]pp")]
        while files:
            found = set(re.findall(r'["<](troupe/[a-z_/]+\.hpp)', files.pop().read_text())) - set(names)
            names += found
            files += [self.prefix / "include" / name for name in found]
        return names

    def test_each_compiles_alone(self):
        names = self.public_headers()
        self.assertLessEqual({"troupe/test/stage.hpp", "troupe/redis/redis.hpp", "troupe/core/task.hpp"}, set(names))
        found = self.errors_in(f"#include <{name}>" for name in names)
        self.assertEqual({name: errors[0] for name, errors in zip(names, found) if errors}, {})

    def test_a_misuse_gives_one_static_assert(self):
        for (code, advice), errors in zip(MISUSES.items(), self.errors_in(PRELUDE + USE.format(code) for code in MISUSES)):
            with self.subTest(code):
                self.assertRegex("\n".join(errors), rf"\Astatic assertion failed.*{re.escape(advice)}.*\Z")
