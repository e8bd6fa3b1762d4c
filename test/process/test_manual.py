"""Holds the manual, the deployment files and the project template against the programs."""

import collections
import configparser
import functools
import json
import os
import re
import shutil
import subprocess
import sys
import textwrap
import tomllib
import urllib.parse

import yaml

from harness import BUILD, PATIENCE, ROOT, TestCase

SAMPLE = ROOT / "sample"
FENCED = re.compile(r"^ *```(\w*)\n(.*?)^ *```$", re.M | re.S)
# After shutdown.timeout, discovery, observers, traces, the log and plain actors get a second each.
FLUSH_SECONDS = 5

Key = collections.namedtuple("Key", "default required choices")
Row = collections.namedtuple("Row", "default text")


def run(*command, **options):
    return subprocess.run(command, capture_output=True, text=True, timeout=PATIENCE, check=False, **options)


def keys_of(node, path="", required=False):
    """Each dotted key that takes a value, with NAME for a name of the user's."""
    forms = node.get("anyOf", [node])
    is_value = False
    for form in forms:
        named = form.get("patternProperties", {}).get("") or form.get("additionalProperties")
        if named and "properties" in named:
            yield from keys_of(named, path + ".NAME")
        elif "properties" in form:
            for name, child in form["properties"].items():
                yield from keys_of(child, f"{path}.{name}".lstrip("."), name in form.get("required", []))
        else:
            is_value = True
    if is_value:
        yield path, Key(node.get("default"), required, forms[0].get("enum", []))


@functools.cache
def schema():
    return dict(keys_of(json.loads(run(BUILD / "test/drill", "--schema").stdout)))


def reference():
    """The rows under "Keys". A section's rows belong to each `[table]` that it names above them."""
    page = (ROOT / "doc/configuration.md").read_text()
    rows = []
    for section in page.partition("\n## Keys\n")[2].partition("\n## ")[0].split("\n### ")[1:]:
        tables = re.findall(r"`\[([\w.]+)\]`", section.partition("\n|")[0])
        assert tables, f"no table is named in the section {section.splitlines()[0]}"
        for keys, default, text in re.findall(r"^\| (`.*?) \| (.*?) \|(.*)\|$", section, re.M):
            rows += [(f"{table}.{key}", Row(default, text)) for table in tables for key in re.findall("`(.*?)`", keys)]
    return rows


def seconds(text):
    return int(re.fullmatch(r"(\d+)s", text)[1])


def default_seconds(key):
    return seconds(schema()[key].default)


def blocks(page, language):
    return [text for found, text in FENCED.findall(page.read_text()) if found == language]


def is_excerpt(block, files):
    """Whether one of the files has these whole lines, at any one depth."""
    return any("\n" + textwrap.indent(block, " " * depth) in "\n" + file.read_text()
               for file in files for depth in range(0, 10, 2))


def prose(page):
    return FENCED.sub("", page.read_text())


def anchors(page):
    """As GitHub makes them."""
    counts = collections.Counter(re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-")
                                 for heading in re.findall(r"^#+ (.*)", prose(page), re.M))
    return {f"{slug}-{turn}" if turn else slug for slug, count in counts.items() for turn in range(count)}


def unit_file(name):
    parsed = configparser.ConfigParser(interpolation=None)
    parsed.read_string((SAMPLE / "deploy" / name).read_text())
    return parsed


class ManualCase(TestCase):
    maxDiff = None

    def assert_loads(self, config, name="greeter", stand_in="hello"):
        """Checks a config with a sample program whose service has the same settings."""
        file = self.folder() / "troupe.toml"
        file.write_text(config)
        done = run(BUILD / "sample" / stand_in, "--config", file, "--set", f"services.{name}.type={stand_in}", "--check")
        self.assertEqual(done.returncode, 0, done.stderr)


class ManualReference(ManualCase):
    def test_it_has_each_key_of_the_schema_once_and_no_other(self):
        self.assertCountEqual([key for key, _ in reference()], list(schema()))

    def test_it_has_the_defaults_and_choices_of_the_schema(self):
        rows = {key: row for key, row in reference() if key in schema()}
        self.assertIn("shutdown.timeout", rows)
        for key, row in rows.items():
            with self.subTest(key):
                literal = re.fullmatch("`(.*)`", row.default)
                self.assertEqual(literal and tomllib.loads(f"value = {literal[1]}")["value"], schema()[key].default)
                self.assertEqual(row.default.startswith("Required"), schema()[key].required)
                if not key.endswith(".NAME.type"):
                    for choice in schema()[key].choices:
                        self.assertIn(f'`"{choice}"`', row.default + row.text)


class ManualPages(ManualCase):
    def test_the_tutorial_quotes_its_files(self):
        for language, pattern in {"cpp": "*.[ch]pp", "toml": "*.toml", "meson": "meson.build"}.items():
            files = [*(SAMPLE / "project").glob(pattern), *(SAMPLE / "tutorial").glob(pattern)]
            quoted = blocks(ROOT / "doc/tutorial.md", language)
            self.assertTrue(quoted, language)
            self.assertEqual([block for block in quoted if not is_excerpt(block, files)], [])

    def test_the_tutorial_shows_every_line_that_it_adds(self):
        shown = {line.strip() for _, text in FENCED.findall((ROOT / "doc/tutorial.md").read_text())
                 for line in text.splitlines()}
        for pattern in ["*.[ch]pp", "*.toml", "meson.build"]:
            for file in (SAMPLE / "tutorial").glob(pattern):
                given = (SAMPLE / "project" / file.name).read_text().splitlines()
                self.assertEqual([line for line in file.read_text().splitlines()
                                  if line not in given and line.strip() not in shown], [], file.name)

    def test_the_config_of_the_tutorial_loads(self):
        self.assert_loads((SAMPLE / "tutorial/troupe.toml").read_text(), stand_in="demo")

    def test_the_first_program_of_the_readme_is_a_sample(self):
        block = blocks(ROOT / "README.md", "cpp")[0]
        self.assertTrue(is_excerpt(block, SAMPLE.rglob("*.[ch]pp")), block)

    def test_links_resolve(self):
        links = [(page, link) for page in [ROOT / "README.md", *sorted((ROOT / "doc").glob("*.md"))]
                 for link in re.findall(r"\]\(([^)\s]+)", re.sub("`[^`]*`", "", prose(page)))
                 if not urllib.parse.urlsplit(link).scheme]
        self.assertTrue(links)
        broken = []
        for page, link in links:
            path, _, anchor = urllib.parse.unquote(link).partition("#")
            target = page.parent / path if path else page
            if not target.exists() or (anchor and target.suffix == ".md" and anchor not in anchors(target)):
                broken.append(f"{page.relative_to(ROOT)}: {link}")
        self.assertEqual(broken, [])


class ManualDeployment(ManualCase):
    def setUp(self):
        self.objects = {each["kind"]: each for each in yaml.safe_load_all((SAMPLE / "deploy/kubernetes.yaml").read_text())}
        self.pod = self.objects["Deployment"]["spec"]["template"]
        [self.container] = self.pod["spec"]["containers"]

    def probe_seconds(self, probe):
        return self.container[probe]["periodSeconds"] * self.container[probe]["failureThreshold"]

    def test_kubernetes_timings_fit_the_defaults(self):
        self.assertGreater(self.probe_seconds("startupProbe"), default_seconds("services.NAME.start_timeout"))
        self.assertLess(self.probe_seconds("readinessProbe"), default_seconds("shutdown.notice"))
        self.assertGreater(self.pod["spec"]["terminationGracePeriodSeconds"],
                           default_seconds("shutdown.timeout") + FLUSH_SECONDS)

    def test_kubernetes_reaches_the_ports_of_its_config(self):
        text = self.objects["ConfigMap"]["data"]["troupe.toml"]
        self.assert_loads(text)
        config = tomllib.loads(text)
        addresses = {port["name"]: f":{port['containerPort']}" for port in self.container["ports"]}
        for probe, path in {"startupProbe": "/readyz", "readinessProbe": "/readyz", "livenessProbe": "/healthz"}.items():
            asked = self.container[probe]["httpGet"]
            self.assertEqual((addresses[asked["port"]], asked["path"]), (config["node"]["listen"], path))
        service = self.objects["Service"]["spec"]
        self.assertEqual(service["selector"], self.pod["metadata"]["labels"])
        self.assertEqual([addresses[port["targetPort"]] for port in service["ports"]], [config["services"]["greeter"]["http"]])

    def test_systemd_fits_the_defaults_and_the_template(self):
        service = unit_file("greeter.service")["Service"]
        self.assertEqual(service["Type"], "notify")
        self.assertIn("-HUP", service["ExecReload"].split())
        self.assertGreater(seconds(service["TimeoutStartSec"]), default_seconds("services.NAME.start_timeout"))
        self.assertGreater(seconds(service["TimeoutStopSec"]), default_seconds("shutdown.timeout") + FLUSH_SECONDS)
        self.assertIn(unit_file("greeter.socket")["Socket"]["FileDescriptorName"],
                      tomllib.loads((SAMPLE / "project/troupe.toml").read_text())["services"])

    def test_systemd_accepts_the_units(self):
        folder, names = self.folder(), ["greeter.service", "greeter.socket"]
        for name in names:  # It wants the programs to exist.
            (folder / name).write_text(re.sub(r"(?m)^(Exec\w+=)/\S+", r"\1/bin/true", (SAMPLE / "deploy" / name).read_text()))
        done = run("systemd-analyze", "verify", *(folder / name for name in names))
        # A key or a value that it does not know is only a warning.
        self.assertEqual((done.returncode, [line for line in done.stderr.splitlines() if "greeter" in line]), (0, []), done.stderr)


class ManualNewProject(ManualCase):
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
