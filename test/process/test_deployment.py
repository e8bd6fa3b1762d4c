"""Holds the Kubernetes and systemd files against the defaults."""

import configparser
import re
import tomllib

import yaml

from manual import SAMPLE, ManualCase, run, schema

# A margin for what follows shutdown.timeout: leaving discovery, and flushing observers, traces and the log.
FLUSH_SECONDS = 5


def seconds(text):
    return int(re.fullmatch(r"(\d+)s", text)[1])


def default_seconds(key):
    return seconds(schema()[key].default)


def unit_file(name):
    parsed = configparser.ConfigParser(interpolation=None)
    parsed.read_string((SAMPLE / "deploy" / name).read_text())
    return parsed


class Deployment(ManualCase):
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
