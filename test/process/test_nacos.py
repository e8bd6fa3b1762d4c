"""Config from Nacos, against a double that the official client has to accept too."""

import json
import os
import pathlib
import subprocess
import time

from harness import ROOT, TestCase, eventually
from nacos_double import NacosDouble


def layer(label):
    return f'services.drill.settings.label = "{label}"'


class OfficialClient(TestCase):
    def test_it_gets_and_follows_a_config_from_the_double(self):
        nacos = self.enterContext(NacosDouble())
        nacos.publish("a = 'é'", namespace="prod")
        # It listens on a port of its own, 7777 unless it is told otherwise.
        client = self.enterContext(subprocess.Popen(
            ["node", pathlib.Path(__file__).with_name("nacos_client.js"), nacos.url.removeprefix("http://"), self.folder()],
            env=os.environ | {"NODE_PATH": str(ROOT / ".cache/node_modules"), "NODE_CLUSTER_CLIENT_PORT": str(self.reserve_port())},
            stdout=subprocess.PIPE, text=True))
        self.addCleanup(client.kill)
        self.assertEqual(json.loads(client.stdout.readline()), "a = 'é'")
        eventually(lambda: [call for call in nacos.calls if call.path.startswith("/nacos/v1/cs/configs/listener")])
        nacos.publish("a = 2", namespace="prod")
        self.assertEqual(json.loads(client.stdout.readline()), "a = 2")


class Nacos(TestCase):
    def config(self, nacos, more="", label="file"):
        return f"""node.listen = "127.0.0.1:0"
            services.drill = {{http = "127.0.0.1:0", settings = {{label = "{label}"}}}}
            [nacos]
            url = "{nacos.url}"
            data_id = "app.toml"
            api = "v{nacos.version}"
            poll = "50ms"
            {more}
            """

    def await_label(self, drill, label):
        eventually(lambda: drill.get("/label").text == label, f"the label {label}")

    def await_problem(self, drill, cause):
        eventually(lambda: cause in str(drill.get("/v1/units", "node").json[0]["error"]), cause)

    def test_it_is_layered_over_the_file_and_followed_with_a_login_and_a_namespace(self):
        for version in [1, 3]:
            nacos = self.enterContext(NacosDouble(version, ("ada", "hunter2 &é")))
            nacos.publish(layer("wrong namespace"), group="G")
            nacos.publish(layer("é1"), group="G", namespace="prod")
            drill = self.drill(self.config(nacos, 'group = "G"\nnamespace = "prod"\nusername = "ada"\npassword = "hunter2 &é"'))
            self.assertEqual(drill.get("/label").text, "é1")
            nacos.tokens.clear()
            for content, label in [(layer("2"), "2"), ('log.level = "info"', "file")]:
                nacos.publish(content, group="G", namespace="prod")
                self.await_label(drill, label)
            self.assertEqual(drill.stop(), 0)
            self.assertNotIn("hunter2", drill.dump() + " ".join(call.path for call in nacos.calls))

    def test_a_broken_or_deleted_config_changes_nothing_and_is_not_fetched_in_a_loop(self):
        nacos = self.enterContext(NacosDouble())
        nacos.publish(layer("good"))
        drill = self.drill(self.config(nacos)).wait_ready()
        for content, cause in [("\n" + layer("x").replace("label", "labl"), "nacos:app.toml:2: services.drill.settings.labl"),
                               ("", "nacos:app.toml is empty"), ('nacos.group = "x"', "belongs in the file"),
                               (None, "has no config app.toml")]:
            nacos.publish(content)
            self.await_problem(drill, cause)
            calls = len(nacos.calls)
            time.sleep(0.4)
            self.assertLessEqual(len(nacos.calls), calls + 2)
            self.assertEqual(drill.get("/label").text, "good")
        nacos.publish(layer("back"))
        self.await_label(drill, "back")
        self.await_problem(drill, "None")

    def test_a_fault_in_one_source_does_not_hold_up_the_other(self):
        nacos = self.enterContext(NacosDouble())
        nacos.publish('log.level = "info"')
        drill = self.drill(self.config(nacos)).wait_ready()
        nacos.publish("oops")
        self.await_problem(drill, "nacos:app.toml:1")
        (drill.folder / "troupe.toml").write_text(self.config(nacos, label="edited"))
        self.await_label(drill, "edited")
        self.await_problem(drill, "nacos:app.toml:1")

    def test_it_starts_from_the_last_good_copy_and_catches_up_with_backoff(self):
        nacos, folder = self.enterContext(NacosDouble()), self.folder()
        nacos.publish(layer("old"))
        drill = self.drill(self.config(nacos), folder=folder).wait_ready()
        nacos.publish(layer("good"))
        self.await_label(drill, "good")
        nacos.publish("oops")
        drill.wait_for("reload_refused")
        self.assertEqual(drill.stop(), 0)
        copy = folder / ".nacos++DEFAULT_GROUP+app.toml"
        self.assertEqual((copy.read_text(), copy.stat().st_mode & 0o777), (layer("good"), 0o600))
        self.assertEqual(self.drill(None, "--check", folder=folder).wait(), 2)
        for content in ["oops", "# nothing"]:
            nacos.publish(content)
            self.assertEqual(self.drill(None, folder=folder).get("/label").text, "good")

        nacos = self.enterContext(NacosDouble())
        nacos.set_down(True)
        began = time.monotonic()
        drill = self.drill(self.config(nacos), folder=folder)
        self.assertEqual(drill.get("/label").text, "good")
        eventually(lambda: len(nacos.calls) >= 6)
        self.assertGreater(time.monotonic() - began, 1.1)
        self.await_problem(drill, "cannot follow nacos:app.toml")
        nacos.publish(layer("new"))
        nacos.set_down(False)
        self.await_label(drill, "new")

    def test_with_no_config_and_no_copy_it_does_not_start_and_says_why(self):
        for nacos, more, cause in [(NacosDouble(), "", 'needs api = "v3"'), (NacosDouble(3), "", "has no config app.toml"),
                                   (NacosDouble(1, ("a", "b")), 'username = "a"', "check nacos.username")]:
            drill = self.drill(self.config(self.enterContext(nacos), more))
            self.assertEqual(drill.wait(), 1)
            self.assertIn(cause, drill.dump())

    def test_while_it_is_down_check_still_gives_the_files_own_faults(self):
        nacos = self.enterContext(NacosDouble())
        nacos.set_down(True)
        drill = self.drill(self.config(nacos, "[components.db]\noptinal = true"), "--check")
        self.assertEqual((drill.wait(), len(drill.other_lines)), (2, 2), drill.dump())
        self.assertRegex(drill.dump(), r"(?s)optinal is not a known key.*was not checked: cannot get nacos:app.toml")

    def test_print_config_names_it_as_an_origin_and_a_program_without_it_says_what_to_add(self):
        nacos = self.enterContext(NacosDouble())
        nacos.publish(layer("remote"))
        drill = self.drill(self.config(nacos), "--print-config", stdout=subprocess.PIPE)
        self.assertIn(b'services.drill.settings.label = "remote"  # nacos:app.toml:1\n', drill.popen.stdout.read())
        hello = self.start("sample/hello", "[nacos]")
        self.assertEqual(hello.wait(), 2)
        self.assertIn("app.use<troupe::nacos>()", hello.dump())
