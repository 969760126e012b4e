"""What `cmake --install` and CPack give. tests/install/run tries both on a bare system."""

import os
import re
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

import support

LIBRARY_PAGE = "reference/library.md"


def output(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def blocks(page, language):
    return re.findall(rf"(?s)```{language}\n(.*?)```", (support.ROOT / "docs" / page).read_text())


@unittest.skipIf(support.SANITIZED, "other programs cannot load a sanitized library")
class Installed(support.TercetTest):
    @classmethod
    def setUpClass(cls):
        folder = tempfile.TemporaryDirectory(prefix="tercet-install-")
        cls.addClassCleanup(folder.cleanup)
        output("cmake", "--install", support.BUILD, "--prefix", f"{folder.name}/first")
        cls.prefix = Path(folder.name, "first").rename(f"{folder.name}/moved")
        cls.library, = cls.prefix.glob("lib*/**/libtercet.so")

    def shell(self, script):
        return output("bash", "-ec", script, cwd=self.folder, env={
            "PATH": f"{self.prefix}/bin:{os.environ['PATH']}",
            "PKG_CONFIG_PATH": f"{self.library.parent}/pkgconfig",
            "LD_LIBRARY_PATH": str(self.library.parent)})

    def test_the_library_exports_its_header_and_nothing_else(self):
        header = (self.prefix / "include/tercet.h").read_text()
        exported = output("nm", "--dynamic", "--defined-only", self.library)
        self.assertCountEqual(re.findall(r" [^A] (\w+)", exported),
                              re.findall(r"(?m)^\w.*\b(tercet_\w+)\(", header))
        self.assertIn("soname: [libtercet.so.0]", output("readelf", "-d", self.library))
        for language in "-xc -std=c99", "-xc++ -std=c++11":
            self.shell(f"cc {language} -pedantic -Wall -Wextra -Werror -fsyntax-only "
                       f"{self.prefix}/include/tercet.h")

    def test_the_manuals_programs_build_through_pkg_config(self):
        self.write("readings.csv", blocks("reference/sampling.md", "csv")[0])
        build = blocks(LIBRARY_PAGE, "sh")[0]
        for program, printed in zip(blocks(LIBRARY_PAGE, "c"), blocks(LIBRARY_PAGE, "text"),
                                    strict=True):
            self.write("example.c", program)
            self.assertEqual(self.shell(build), printed)

    def test_a_cmake_project_finds_the_library(self):
        self.write("example.c", blocks(LIBRARY_PAGE, "c")[-1])
        self.write("CMakeLists.txt", blocks(LIBRARY_PAGE, "cmake")[0])
        self.shell("cmake -B build && cmake --build build")
        self.assertEqual(output(self.folder / "build/example"), blocks(LIBRARY_PAGE, "text")[-1])

    def test_the_command_finds_its_worker_and_python_its_library(self):
        self.write("t.csv", "time,v\n1,0\n2,1\n3,9\n4,1\n5,0\n")
        self.assertEqual(self.shell("tercet lttb t.csv -n 3 --workers 2 --verify"),
                         "time,v\n1,0\n3,9\n5,0\n")
        script = "import tercet; print(tercet.lttb(range(5), [0, 1, 9, 1, 0], 3))"
        self.assertEqual(output(sys.executable, "-c", script, cwd=self.folder,
                                env={"PYTHONPATH": f"{self.prefix}/lib/python3/dist-packages"}),
                         "[0, 2, 4]\n")

    def test_the_manuals_variables_lead_to_everything(self):
        _, _, install, variables, _ = blocks("guide/install.md", "sh")
        (self.folder / "build").symlink_to(support.BUILD)
        uses = f"""tercet --version; man -w tercet; pkg-config --modversion tercet
                   {sys.executable} -c 'import tercet; print(tercet.__version__)'"""
        printed = output("bash", "-ec", install + variables + uses, cwd=self.folder,
                         env={"HOME": str(self.folder), "PATH": os.environ["PATH"]})
        self.assertRegex(printed, r"\ntercet (.*)\n.*/\.local/share/man/man1/tercet.1\n\1\n\1\n$")

    def test_the_deb_has_its_files_and_dependencies(self):
        output("cpack", "--config", support.BUILD / "CPackConfig.cmake", "-B", self.folder)
        deb, = self.folder.glob("tercet_*.deb")
        listing = output("dpkg-deb", "--contents", deb)
        for path in ("bin/tercet", "bin/tercet-worker", "include/tercet.h",
                     "share/man/man1/tercet.1.gz", "share/bash-completion/completions/tercet",
                     "share/doc/tercet/copyright", "lib/python3/dist-packages/tercet/py.typed"):
            self.assertIn(f" ./usr/{path}\n", listing)
        depends = output("dpkg-deb", "--field", deb, "Depends")
        self.assertIn("tzdata", depends)
        # Those that it is linked with, and those that it loads on first use.
        libraries = set(re.findall(rb"(lib[\w+-]+\.so\.\d+)\0", support.TERCET.read_bytes()))
        self.assertLessEqual({b"libzmq.so.5", b"libcairo.so.2"}, libraries)
        owners = output("dpkg", "--search", *(f"*/{name.decode()}" for name in libraries))
        # Debian 13 gave many libraries the suffix t64, and still provides the old names.
        named = set(re.findall(r"(?:^|, )([^ ,\n]+?)(?:t64|v5)?(?=[ ,\n])", depends))
        for name in libraries:
            packages = re.findall(rf"(?m)^([^:]+?)(?:t64|v5)?:.*/{re.escape(name.decode())}$",
                                  owners)
            self.assertTrue(named.intersection(packages), name)
