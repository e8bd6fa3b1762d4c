"""Every documented way from a fresh folder to a program that serves."""

import shutil

from toolchain import COMPILER, install, pkg_config, pkg_config_path, run
from harness import BUILD, ROOT, TestCase

PARTS = ["sqlite", "postgres", "mysql", "redis", "memcache", "kafka", "etcd", "nacos", "grpc"]
CMAKE = """
cmake_minimum_required(VERSION 4.4)
project(hello CXX)
find_package(Troupe 0.1 REQUIRED COMPONENTS {parts})
add_executable(hello hello.cpp)
target_link_libraries(hello Troupe::troupe {targets})
"""


class Adoption(TestCase):
    def setUp(self):
        self.project = self.folder()
        shutil.copy(ROOT / "sample/hello.cpp", self.project)

    def use_every_part(self):
        shutil.copy(ROOT / "sample/every_part.hpp", self.project)
        source = self.project / "hello.cpp"
        source.write_text('#include "every_part.hpp"\n' + source.read_text().replace("return troupe::app{}", "troupe::app app;\nreturn use_every_part(app)"))

    def assert_serves(self, program, unit="hello"):
        process = self.start(program, f'services.{unit}.http = "127.0.0.1:0"').wait_ready()
        self.assertEqual(process.get("/hello/ada").text, "Hello, ada!")
        self.assertEqual(process.stop(), 0)

    def by_pkg_config(self, prefix, parts=()):
        flags = pkg_config(prefix, "--cflags", "--libs", "troupe", *(f"troupe-{name}" for name in parts))
        run(*COMPILER.split(), "-std=c++23", "hello.cpp", "-o", "hello", *flags, cwd=self.project)
        self.assert_serves(self.project / "hello")

    def by_cmake(self, prefix, parts=()):
        (self.project / "CMakeLists.txt").write_text(CMAKE.format(parts=" ".join(parts), targets=" ".join(f"Troupe::{name}" for name in parts)))
        run("cmake", "-B", "build", f"-DCMAKE_PREFIX_PATH={prefix}", cwd=self.project)
        run("cmake", "--build", "build", cwd=self.project)
        self.assert_serves(self.project / "build/hello")

    def new_project(self, *options, **variables):
        run("python3", ROOT / "sample/new_project.py", "my-shop", cwd=self.project)
        folder = self.project / "my-shop"
        report = run("meson", "setup", "build", *options, cwd=folder, **variables)
        run("ninja", "-C", "build", "-j2", cwd=folder)
        self.assertRegex(run("meson", "test", "-C", "build", cwd=folder), r"Ok:\s+1\b")
        self.assert_serves(folder / "build/my-shop", "my-shop")
        return report

    def test_an_installed_prefix_by_pkg_config_and_by_cmake(self):
        prefix = install(self.folder())
        self.assertEqual([path for path in (prefix / "include").rglob("*") if path.is_file() and path.suffix != ".hpp"], [])
        self.by_pkg_config(prefix)
        self.by_cmake(prefix)
        with self.assertRaisesRegex(AssertionError, "no part named oracle"):
            self.by_cmake(prefix, ["oracle"])

    def test_the_deb_with_every_part(self):
        folder = self.folder()
        deb = run(ROOT / "actors/package/make_deb.sh", BUILD, folder).strip()
        run("dpkg-deb", "--extract", deb, folder)
        run("dpkg-query", "--show", *run("dpkg-deb", "--field", deb, "Depends").replace(",", " ").split())
        self.use_every_part()
        self.by_pkg_config(folder / "usr", PARTS)
        self.by_cmake(folder / "usr", PARTS)

    def test_a_new_project_on_an_installed_prefix(self):
        self.assertNotIn("Executing subproject", self.new_project("-Doptimization=0", PKG_CONFIG_PATH=pkg_config_path(install(self.folder()))))

    def test_a_new_project_with_troupe_from_its_wrap(self):
        self.assertIn("Executing subproject troupe", self.new_project("-Doptimization=0", "--force-fallback-for=troupe"))
