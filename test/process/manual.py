"""What the tests of the manual and of the files that come with it share."""

import collections
import functools
import json
import subprocess

from harness import BUILD, PATIENCE, ROOT, TestCase

SAMPLE = ROOT / "sample"

Key = collections.namedtuple("Key", "default required choices")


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


class ManualCase(TestCase):
    maxDiff = None

    def assert_loads(self, config, name="greeter", stand_in="hello"):
        """Checks a config with a sample program whose service has the same settings."""
        file = self.folder() / "troupe.toml"
        file.write_text(config)
        done = run(BUILD / "sample" / stand_in, "--config", file, "--set", f"services.{name}.type={stand_in}", "--check")
        self.assertEqual(done.returncode, 0, done.stderr)
