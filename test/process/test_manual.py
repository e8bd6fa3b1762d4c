"""Holds the manual against the programs."""

import collections
import re
import textwrap
import tomllib
import urllib.parse

from harness import ROOT
from manual import SAMPLE, ManualCase, schema

FENCED = re.compile(r"^ *```(\w*)\n(.*?)^ *```$", re.M | re.S)

Row = collections.namedtuple("Row", "default text")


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

    def test_the_first_program_of_the_readme_is_hello(self):
        self.assertEqual(blocks(ROOT / "README.md", "cpp")[0], (SAMPLE / "hello.cpp").read_text())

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
