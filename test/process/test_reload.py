"""The config file, edited in every way while the process runs; --print-config and --schema."""

import contextlib
import itertools
import json
import os
import random
import shutil
import signal
import subprocess
import threading
import time
import tomllib

import jsonschema

from harness import Reply, TestCase, eventually

PADDING = "x" * 5000


def config(label, more=""):
    return f"""node.listen = "127.0.0.1:0"
components.db.url = "sqlite::memory:"
{more}
[services.drill]
http = "127.0.0.1:0"
instances = 2
[services.drill.settings]
uses = ["db"]
label = "{label}"
"""


class Editor:
    """Replaces `path`, which begins as in a Kubernetes ConfigMap, in each of the ways that people do."""

    def __init__(self, folder, text):
        self.path = folder / "troupe.toml"
        self.versions = (folder / f"..{number}" for number in itertools.count())
        self.swap_links(text)

    def in_place(self, text):
        with open(self.path, "w") as file:
            file.write(text[:-10])
            file.flush()
            file.write(text[-10:])

    def rename_over(self, text):
        temporary = self.path.with_suffix(".new")
        temporary.write_text(text)
        temporary.rename(self.path)

    def delete_and_create(self, text):
        self.path.unlink()
        self.path.write_text(text)

    def swap_links(self, text):
        data, temporary, version = self.path.parent / "..data", self.path.parent / "..tmp", next(self.versions)
        old = data.resolve()
        version.mkdir()
        (version / self.path.name).write_text(text)
        temporary.symlink_to(version.name)
        temporary.rename(data)
        if not self.path.is_symlink():
            temporary.symlink_to(f"..data/{self.path.name}")
            temporary.rename(self.path)
        if old != data:
            shutil.rmtree(old)

    @property
    def styles(self):
        return [self.in_place, self.rename_over, self.delete_and_create, self.swap_links]


class Watching(TestCase):
    def setUp(self):
        folder = self.folder() / "día"
        folder.mkdir()
        self.editor = Editor(folder, config("first"))
        self.node = self.drill(None, "--config", self.editor.path)
        self.node.wait_for("transition", 2, kind="service", to="ready")

    def await_label(self, label):
        eventually(lambda: self.node.get("/label").text == label, f"the label {label[:20]}")

    def problem(self):
        return self.node.get("/v1/units", "node").json[0]["error"]

    def test_each_style_works_after_each_other(self):
        for number, (first, second) in enumerate(itertools.product(self.editor.styles, repeat=2)):
            for edit, label in [(first, f"a{number}"), (second, f"b{number}")]:
                edit(config(label))
                self.await_label(label)
        self.assertEqual(len(self.node.events("connected")), 1)

    def test_200_edits_under_load(self):
        seen, failures, over = set(), [], threading.Event()

        def ask():
            with contextlib.closing(self.node.client()) as client:
                while not over.is_set():
                    client.request("GET", "/label")
                    reply = Reply(client.getresponse())
                    seen.add((reply.status, reply.text))
            failures.pop()

        clients = [threading.Thread(target=ask) for _ in range(3)]
        self.addCleanup(over.set)
        for client in clients:
            failures.append("a client has failed")
            client.start()
        chance = random.Random(1)
        good = {"first"}
        for number in range(200):
            label = f"{number}{PADDING}{number}"
            text = config(label)
            if number < 199 and chance.random() < 0.3:
                text = chance.choice(["", text[:-2000], text + "lable = 1", text.split("[services")[0], text.replace("= 2", "= 0")])
            else:
                good.add(label)
            chance.choice(self.editor.styles)(text)
            time.sleep(chance.choice([0, 0.01, 0.06, 0.15]))
        eventually(lambda: (200, label) in seen, "the last edit")
        over.set()
        for client in clients:
            client.join()
        self.assertEqual(failures, [])
        self.assertLessEqual(seen, {(200, label) for label in good})
        self.assertEqual({self.node.get("/label").text for _ in range(10)}, {label})
        self.assertTrue(len(seen) > 10 and self.node.events("reload_refused"))
        self.assertEqual((self.problem(), self.node.stop()), (None, 0))

    def test_a_file_is_not_read_while_its_writer_has_it_open(self):
        def touch():
            open(self.editor.path, "a").close()

        for prepare, disturb in [(touch, touch), (self.editor.path.unlink, lambda: self.node.send(signal.SIGHUP))]:
            before = self.node.get("/label").text
            prepare()
            with open(self.editor.path, "w") as file:
                file.write(config("").rpartition("label")[0])  # Right as it is, but with no label.
                file.flush()
                disturb()
                time.sleep(0.5)
                self.assertEqual(self.node.get("/label").text, before)
                file.write(f'label = "{before}+"')
            self.await_label(before + "+")

    def test_what_is_broken_keeps_the_old_settings_and_the_log_and_the_status_say_why(self):
        for edit, cause in [(lambda: self.editor.in_place(config("new") + "oops"), "troupe.toml:10:"),
                            (lambda: self.editor.in_place("# nothing\n"), "troupe.toml is empty"),
                            (lambda: self.editor.in_place('log.level = "off"'), "has lost the table of drill"),
                            (self.editor.path.unlink, "No such file")]:
            edit()
            eventually(lambda: cause in (self.problem() or ""), cause)
            eventually(lambda: [line for line in self.node.events("reload_refused") if cause in line["message"]])
            self.assertEqual((self.node.get("/label").text, self.node.get("/readyz").status), ("first", 200))
        self.editor.path.write_text(config("first"))
        eventually(lambda: self.problem() is None)

    def test_a_change_that_no_close_follows_and_a_pipe_hold_nothing_up(self):
        self.editor.in_place(config("cut") + "oops")
        os.truncate(self.editor.path, len(config("cut")))
        self.await_label("cut")
        os.mkfifo(pipe := self.editor.path.with_name("pipe"))
        pipe.rename(self.editor.path)
        eventually(lambda: "not a regular file" in (self.problem() or ""))
        self.editor.rename_over(config("back"))
        self.await_label("back")

    def test_a_table_that_the_file_has_lost_is_missed_even_if_set_has_a_key_of_it(self):
        drill = self.drill(config("kept"), "--set", "services.drill.instances=1").wait_ready()
        (drill.folder / "troupe.toml").write_text(config("").partition("[services")[0])
        self.assertIn("has lost the table of drill", drill.wait_for("reload_refused")["message"])

    def test_a_file_as_windows_saves_it(self):
        self.editor.path.write_bytes(b"\xef\xbb\xbf" + config("é€", 'log.level = "INFO"').replace("\n", "\r\n").encode())
        self.await_label("é€")
        self.assertEqual(self.node.events("needs_restart"), [])

    def test_sighup_reloads_and_a_port_needs_a_restart(self):
        self.node.send(signal.SIGHUP)
        self.assertIn("no unit's settings", self.node.wait_for("reload")["message"])
        self.editor.rename_over(config("new").replace('http = "127.0.0.1:0"', 'http = "127.0.0.1:1"'))
        self.await_label("new")
        self.assertEqual(self.node.wait_for("needs_restart")["message"], "not applied until a restart: services.drill.http")


class Tools(TestCase):
    def output(self, text, *arguments, **options):
        drill = self.drill(text, *arguments, stdout=subprocess.PIPE, **options)
        printed = drill.popen.stdout.read().decode()
        self.assertEqual(drill.wait(), 0, drill.dump())
        return printed

    def test_print_config_gives_values_and_origins_and_no_secret(self):
        text = """[node]
            token = "hunter2"
            [trace]
            otlp = "http://a:hunter2@127.0.0.1:1"
            headers.Key = "hunter2"
            [components.db]
            url = "sqlite:x.db"
            password = "hunter2"
            [services.drill]
            http = ":${PORT}"
            instances = "${COUNT}"
            start_timeout = "5 s"
            settings = {uses = ["db"], block = "POLITE"}"""
        printed = self.output(text, "--print-config", "--set", "log.level=warn", env={"PORT": "8080", "COUNT": "3"})
        self.assertNotIn("hunter2", printed)
        self.assertLessEqual({
            'log.level = "warn"  # --set', 'shutdown.notice = "5s"  # default', 'node.token = "***"  # troupe.toml:2',
            'components.db.url = "sqlite:x.db"  # troupe.toml:7', 'services.drill.http.listen = ":8080"  # troupe.toml:10, with a variable',
            "services.drill.instances = 3  # troupe.toml:11, with a variable", 'services.drill.start_timeout = "5s"  # troupe.toml:12',
            'services.drill.http.limits.max_body = "1MiB"  # default', 'services.drill.settings.uses = ["db"]  # troupe.toml:13',
            'services.drill.settings.block = "polite"  # troupe.toml:13', 'services.drill.settings.label = ""  # default',
        }, set(printed.splitlines()))
        self.assertEqual(tomllib.loads(printed)["services"]["drill"]["settings"]["uses"], ["db"])

    def test_the_schema_agrees_with_check(self):
        schema = json.loads(self.output(None, "--schema"))
        jsonschema.Draft7Validator.check_schema(schema)
        good = ["", config("a"), self.output(config("a"), "--print-config"), 'log = {level = "INFO", format = "auto"}',
                '[workers.w]\ntype = "drill"\ninstances = "${N:-2}"\nstart_timeout = "1m 30s"\nsettings.ticks = true',
                '[services.drill.http]\nlisten = ":1"\nlimits.max_body = "1MiB"']
        bad = ["servces = {}", "[components.db]", "shutdown.notice = 5", 'log.level = "loud"', '[workers.drill]\nhttp = ":1"',
               '[workers.w]\ntype = "dril"', "[services.drill]\nsettings.labl = 1", '[services.drill]\ninstances = "many"',
               '[workers.w]\ntype = "drill"\nsettings.block = "rude"', "[services.drill.http]\nlimits = {}", "[nacos]"]
        for text in good + bad:
            verdicts = (jsonschema.Draft7Validator(schema).is_valid(tomllib.loads(text)),
                        self.drill(text, "--check", stdout=subprocess.DEVNULL).wait() == 0)
            self.assertEqual(verdicts, (text in good,) * 2, text)

    def test_check_takes_10000_units_and_gives_every_fault(self):
        units = "".join(f'[workers.w{i}]\ntype = "drill"\nsettings.label = "{i}"\n' for i in range(10_000))
        self.assertIn("10000 unit(s)", self.output(units, "--check"))
        drill = self.drill('log.level = 1\n' + units + 'needs = ["w"]\n[workers.x]\ntype = "drill"\nsettings.ticks = 2', "--check")
        self.assertEqual((drill.wait(), [line.split(":")[1] for line in drill.other_lines]), (2, ["1", "30002", "30005"]))
