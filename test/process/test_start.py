"""The command line, the config and failed starts, from outside."""

import socket
import subprocess

from harness import TestCase, eventually

WEB = '[services.drill]\nhttp = "127.0.0.1:0"\n'
NODE = 'node.listen = "127.0.0.1:0"\n'


class CommandLine(TestCase):
    def test_check_starts_nothing(self):
        drill = self.drill('components.db.url = "sqlite:x.db"\n[workers.drill]\nsettings.uses = ["db"]', "--check",
                           stdout=subprocess.PIPE)
        self.assertEqual((drill.wait(), drill.log), (0, []))
        self.assertIn(b"troupe.toml: ok", drill.popen.stdout.read())
        self.assertFalse((drill.folder / "x.db").exists())

    def test_a_bad_config_is_exit_2_with_file_line_and_key(self):
        for arguments in [[], ["--check"]]:
            drill = self.drill(WEB + '[services.drill.settings]\nlabl = "x"', *arguments)
            self.assertEqual((drill.wait(), drill.log), (2, []))
            self.assertEqual(drill.other_lines,
                             ['troupe.toml:4: services.drill.settings.labl is not a known key; did you mean "label"?\n'])

    def test_bad_usage_is_exit_2(self):
        for config, arguments, text in [("", ["--nonsense"], "--nonsense"), ("", ["--set", "x"], "KEY=VALUE"),
                                        (None, [], "cannot read troupe.toml")]:
            drill = self.drill(config, *arguments)
            self.assertEqual(drill.wait(), 2)
            self.assertIn(text, drill.dump())

    def test_the_flag_beats_the_variable_which_beats_the_default_file(self):
        folder = self.folder()
        for name in ["flag", "variable", "troupe"]:
            (folder / f"{name}.toml").write_text(WEB + f'settings.label = "{name} ${{WHO:-nobody}}"')
        variable = {"TROUPE_CONFIG": "variable.toml", "WHO": "ada"}
        for arguments, env, label in [(["--config", "flag.toml"], variable, "flag ada"), ([], variable, "variable ada"),
                                      ([], {}, "troupe nobody"), (["--set", "services.drill.settings.label=7"], {}, "7")]:
            self.assertEqual(self.drill(None, *arguments, folder=folder, env=env).get("/label").text, label)


class Failures(TestCase):
    def test_one_failed_start_leaves_the_others_serving(self):
        drill = self.drill(NODE + WEB + """[workers]
            bad = {type = "drill", settings = {startup = "throw", block = "polite"}}
            user = {type = "drill", needs = ["bad"]}""").wait_ready()
        for unit in ["bad", "user"]:
            drill.wait_for("transition", unit=unit, to="stopped")
        self.assertEqual(drill.story("bad"), ["pending", "error", "stopping", "block_end", "closer_b", "closer_a", "stopped"])
        self.assertEqual(drill.story("user"), ["pending", "error", "stopping", "stopped"])
        self.assertEqual(drill.get("/plaintext").status, 200)
        self.assertRegex(drill.get("/readyz").text, "bad has failed: startup was told to throw")
        self.assertIn({"name": "bad", "kind": "worker", "instance": 0, "state": "error", "restarts": 0,
                       "error": "startup was told to throw"}, drill.get("/v1/units", "node").json)
        self.assertEqual(drill.stop(), 1)

    def test_a_port_that_is_taken_is_exit_1(self):
        with socket.create_server(("127.0.0.1", 0)) as taken:
            address = f"127.0.0.1:{taken.getsockname()[1]}"
            for key in ["services.drill.http", "node.listen"]:
                drill = self.drill(WEB, "--set", f"{key}={address}")
                self.assertEqual(drill.wait(), 1)
                self.assertIn(f"{address}: Address already in use", drill.wait_for("transition", to="error")["reason"])

    def test_a_database_that_cannot_be_opened_is_named(self):
        drill = self.drill('components.db.url = "sqlite:no/such/folder.db"\n[workers.drill]\nsettings.uses = ["db"]')
        self.assertEqual(drill.wait(), 1)
        self.assertIn("no/such/folder.db", drill.wait_for("transition", to="error")["reason"])

    def test_a_handler_that_throws_is_logged_in_full_and_answered_blandly(self):
        drill = self.drill(WEB)
        reply = drill.get("/throw")
        self.assertEqual((reply.status, reply.json), (500, {"code": 50000, "message": "internal error"}))
        record = drill.wait_for("fault", unit="drill", request_id=reply.headers["X-Request-Id"])
        self.assertIn("the handler was told to throw", record["message"])
        self.assertEqual(drill.stop(), 0)


class Node(TestCase):
    def test_with_no_units_it_is_ready(self):
        drill = self.drill(NODE)
        eventually(lambda: drill.get("/readyz", "node").status == 200)
        self.assertEqual([unit["kind"] for unit in drill.get("/v1/units", "node").json], ["node"])

    def test_components_and_their_holders(self):
        drill = self.drill(NODE + """
            components = {db.url = "sqlite::memory:", spare.url = "sqlite::memory:"}
            workers = {a = {type = "drill", settings.uses = ["db"]}, b = {type = "drill", settings.uses = ["db"]}}""")
        drill.wait_ready("a").wait_ready("b")
        self.assertEqual(drill.get("/v1/components", "node").json,
                         [{"name": "db", "holders": 2, "connected": True, "held_by": ["a", "b"]},
                          {"name": "spare", "holders": 0, "connected": False, "held_by": []}])

    def test_a_read_needs_the_token_unless_listener_and_host_are_loopback(self):
        good, bad = {"Authorization": "Bearer s3cret"}, {"Authorization": "Bearer s3cre"}
        local = self.drill(NODE + 'node.token = "s3cret"')
        tokenless = self.drill(NODE)
        public = self.drill('node = {listen = "0.0.0.0:0", token = "s3cret"}')
        for drill, host, headers, status in [
            (local, "localhost:1", {}, 200), (local, "[::1]", {}, 200), (local, "evil.example", {}, 401),
            (local, "127.0.0.1.evil.example", bad, 401), (local, "evil.example", good, 200),
            (tokenless, "evil.example", {"Authorization": "Bearer "}, 403),
            (public, "localhost", {}, 401), (public, "localhost", good, 200),
        ]:
            self.assertEqual(drill.get("/v1/units", "node", {"Host": host, **headers}).status, status, (host, headers))
        self.assertEqual(public.get("/healthz", "node").status, 200)
        self.assertNotIn("s3cret", local.dump())

    def test_a_transition_is_one_line_with_every_field(self):
        record = self.drill(WEB).wait_for("transition", unit="drill", to="ready")
        self.assertRegex(record["time"], r"^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{6}Z$")
        self.assertEqual([record[key] for key in ["kind", "instance", "from", "reason"]], ["service", 0, "pending", ""])
