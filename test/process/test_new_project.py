"""./dev new."""

import configparser
import os
import re
import shutil
import sys

from harness import ROOT
from manual import SAMPLE, ManualCase, run


class NewProject(ManualCase):
    def setUp(self):
        self.here = self.folder()

    def new(self, *arguments, root=ROOT):
        return run(sys.executable, root / "sample/new_project.py", "--", *arguments, cwd=self.here)

    def assert_refused(self, done, cause):
        self.assertEqual(done.returncode, 2, done.stderr)
        self.assertIn(cause, done.stderr)

    def test_the_template_is_what_the_tutorial_gets(self):
        self.assertEqual(self.new("greeter").returncode, 0)
        made, template = ({file.name: file.read_text() for file in folder.iterdir() if file.is_file()}
                          for folder in [self.here / "greeter", SAMPLE / "project"])
        self.assertEqual(made, template)

    def test_the_name_is_filled_in(self):
        for name, type_name in {"order-desk": "order_desk_service", "time": "time_service", "my_service": "my_service"}.items():
            with self.subTest(name):
                self.assertEqual(self.new(name).returncode, 0)
                project = self.here / name
                self.assertIn(f'add<{type_name}>("{name}")', (project / "main.cpp").read_text())
                self.assertIn(f"class {type_name} ", (project / "service.hpp").read_text())
                self.assertEqual([file for file in project.iterdir() if file.is_file() and "greeter" in file.read_text()], [])
                self.assert_loads((project / "troupe.toml").read_text(), name)

    def test_the_wrap_names_this_commit_and_every_library(self):
        head = run("git", "--git-dir", ROOT / ".git", "rev-parse", "HEAD")
        if head.returncode != 0:
            self.skipTest("this is not a git checkout")
        self.new("shop", "deep/down")
        wrap = configparser.ConfigParser(interpolation=None)
        wrap.read(self.here / "deep/down/subprojects/troupe.wrap")
        self.assertEqual(dict(wrap["wrap-git"]), {"url": str(ROOT), "revision": head.stdout.strip()})
        parts = set(re.findall(r"^option\('(\w+)', type: 'feature'", (ROOT / "meson_options.txt").read_text(), re.M)) - {"tests"}
        self.assertCountEqual(wrap["provide"]["dependency_names"].split(", "),
                              ["troupe", "troupe-test", *("troupe-" + part for part in parts)])

    def test_without_a_checkout_it_asks_for_an_install(self):
        copy = self.folder()
        shutil.copytree(SAMPLE, copy / "sample")
        done = self.new("shop", root=copy)
        self.assertEqual(done.returncode, 0, done.stderr)
        self.assertIn("./dev install", done.stderr)
        self.assertFalse((self.here / "shop/subprojects").exists())

    def test_a_bad_name_is_refused_with_its_cause(self):
        causes = {"C++ identifier": ["", "9lives", "a b", "a/b", "../up", "a.b", "-a", "a-", "a--b", "_a", "café", "a\n"],
                  "C++ keyword": ["class", "co-await", "xor"], "Meson": ["test", "all", "meson-x", "subprojects"],
                  "entry point": ["main"], "namespace": ["troupe"], "management port": ["node"], "128 bytes": ["a" * 129]}
        for cause, names in causes.items():
            for name in names:
                with self.subTest(name):
                    self.assert_refused(self.new(name, "project"), cause)
                    self.assertEqual(os.listdir(self.here), [])

    def test_only_a_new_or_empty_folder_is_written(self):
        (self.here / "shop").mkdir()
        (self.here / "shop/.mine").write_text("mine")
        self.assert_refused(self.new("shop"), "shop exists and is not empty")
        self.assert_refused(self.new("shop", "shop/.mine"), "is not a folder")
        below_a_file = self.new("shop", "shop/.mine/below")
        self.assertEqual((below_a_file.returncode, below_a_file.stderr), (1, "./dev new: shop/.mine/below: Not a directory\n"))
        self.assertEqual(os.listdir(self.here / "shop"), [".mine"])
        (self.here / "shop/.mine").unlink()
        self.assertEqual(self.new("shop").returncode, 0)
