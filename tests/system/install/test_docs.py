"""The examples of the manual that the tests of their own topics do not run.

Each test unpacks all the blocks of its page, so a new example fails here until it is run.
"""

import gzip
import itertools
import os
import re
import shutil
import subprocess
import unittest
from unittest import mock

import s3_support
import support
from cluster_support import PATIENCE, ClusterTest, sampled, wait_until


def page(name):
    return (support.ROOT / "docs" / name).read_text()


def blocks(name, language=None):
    return [text for kind, text in re.findall(r"(?ms)^```(\w*)\n(.*?)^```", page(name))
            if language in (None, kind)]


def prose(path):
    return re.sub(r"(?ms)^```.*?^```", "", path.read_text())


def leads_somewhere(source, link):
    """An anchor is a heading in lower case, without punctuation and with hyphens for spaces."""
    name, _, anchor = link.partition("#")
    target = source.parent / name if name else source
    return target.exists() and (not anchor or anchor in [
        re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-")
        for heading in re.findall(r"(?m)^#+ (.*)", prose(target))])


def shape(report):
    """Without the figures that differ from run to run."""
    return re.sub(r"(?m)^( *- w\d: ).*|[\d.]+ m?s", lambda found: (
        re.sub(r"[\d.]+( (m?s|[KM]?i?B)\b)?", "N", found[0]) if found[1] else "N"), report)


class Manual(ClusterTest):
    def shell(self, script):
        """Stops at the first failure, and leaves no job behind."""
        done = subprocess.run(
            ["timeout", str(2 * PATIENCE), "bash", "-ec",
             f"trap 'kill $(jobs -p) 2>/dev/null || :; wait' EXIT\n{script}"],
            cwd=self.folder, input="", text=True, capture_output=True,
            env={**os.environ, "PATH": f"{support.BUILD}:{os.environ['PATH']}"})
        self.assertEqual(done.returncode, 0, done.stderr)
        return done

    def write_cluster_file(self, text):
        """On free ports of loopback, and with the test's folder for /srv/data."""
        spare = self.new_cluster(0, name="spare.yaml")
        text = re.sub(r"tcp://\S+", lambda _: f"tcp://127.0.0.1:{spare.reserve_port()}", text)
        return self.write("cluster.yaml", text.replace("/srv/data", str(self.folder)))

    def query_cluster(self, text, sql):
        path = self.write_cluster_file(text)
        workers = self.begin("cluster", "run", path)
        wait_until(lambda: support.run("cluster", "status", path).returncode == 0, "the workers")
        rows = self.query(sql, "--cluster", path)
        workers.terminate()
        self.end(workers)
        return rows

    def test_readme(self):
        """On fewer rows than the demo makes. tests/install/run runs the first block."""
        _, examples = blocks("../README.md")
        (self.folder / "build/demo").mkdir(parents=True)
        (self.folder / "build/tercet").symlink_to(support.TERCET)
        done = self.shell("tercet-sensors 8000 4 >build/demo/sensors.csv\n" + examples)
        self.assertEqual(done.stdout.splitlines()[1 + 4 * 1000], "time,device,temperature,pressure")
        self.assertEqual((self.folder / "chart.png").read_bytes()[:4], b"\x89PNG")

    @unittest.skipUnless(shutil.which("curl"), "curl is not on PATH")
    def test_tutorial(self):
        port = self.new_cluster(0, name="spare.yaml").reserve_port()
        script = "".join(blocks("tutorial.md")).replace(":8080", f":{port}")
        done = self.shell("export no_proxy=127.0.0.1\n" + script)
        self.assertEqual(done.stdout.splitlines(), re.findall(r"(?m)^# (.*)", script))
        self.assertIn("verified", done.stderr)
        self.assertEqual((self.folder / "chart.png").read_bytes()[:4], b"\x89PNG")

    def test_the_index_lists_every_page(self):
        docs = support.ROOT / "docs"
        pages = {str(path.relative_to(docs)) for path in docs.rglob("*.md")}
        self.assertEqual(pages - set(re.findall(r"\]\(([^)#]+)", page("README.md"))), {"README.md"})

    def test_performance(self):
        """At a small scale, and only the benchmark that needs no peer."""
        commands, = blocks("performance.md")
        bench = support.ROOT / "tests/bench/run"
        named = re.findall(r"`(\w+)`(?: \||\)| measures|\n)", page("performance.md"))
        named += commands.splitlines()[1].split("#")[0].split()[1:]
        listed = re.findall(r"\w+", self.shell(f"{bench} --help").stdout)
        self.assertGreater(len(named), 30)
        self.assertEqual(set(named) - set(listed), set())
        printed = self.shell(f"{bench} scale_out --scale 0.001 --runs 1 --data .").stdout
        self.assertRegex(printed, r"128 workers: [\d.]+ s")

    def test_links_lead_to_files_and_headings(self):
        pages = [*support.ROOT.glob("*.md"), *(support.ROOT / "docs").rglob("*.md")]
        links = [(path, link) for path in pages
                 for link in re.findall(r"\]\((?!https?:)([^)\s]+)\)", prose(path))]
        self.assertGreater(len(links), 100)
        self.assertEqual([f"{path.name}: {link}" for path, link in links
                          if not leads_somewhere(path, link)], [])

    def test_paths_lead_somewhere(self):
        """Those in the map of the code, and the pages that the code names."""
        named = re.findall(r"`([\w.]+/[\w./]*)`", page("ARCHITECTURE.md"))
        named += subprocess.check_output(
            ["grep", "-rIoh", "--exclude-dir=node_modules", r"docs/[A-Za-z/-]*\.md", "core",
             "coordinator", "deploy", "proto", "worker"], cwd=support.ROOT, text=True).split()
        self.assertGreater(len(named), 100)
        self.assertEqual([path for path in named if not (support.ROOT / path).exists()], [])

    def test_queries_print_what_their_comments_say(self):
        """The pages of a group run as one script, since later ones use the earlier's tables."""
        self.write("regions.geojson", blocks("reference/geometry.md", "json")[0])
        groups = [[f"reference/{name}.md" for name in names.split()] for names in (
            "sql", "types", "functions", "time", "aggregates", "joins subqueries", "views",
            "geometry", "definitions")] + [["guide/pivots.md"], ["guide/rollups.md"]]
        for pages, flags in itertools.product(groups, ((), ("--workers", 2))):
            with self.subTest(pages=pages, flags=flags):
                sql = "".join(block for name in pages for block in blocks(name, "sql"))
                wanted = re.findall(r"(?m)^-- (.*)", sql)
                self.assertTrue(wanted)
                self.assertEqual(self.succeed("query", *flags, stdin=sql).stdout.splitlines(),
                                 wanted)

    def test_cluster(self):
        (first, two_workers, staying, shards, analyze, analysis, stored, stored_plan, keygen,
         with_keys) = blocks("guide/cluster.md")
        sql = re.search(r"(?m)^sql=.*\n", first)[0]
        done = self.shell(first)
        self.assertEqual(len(done.stdout.splitlines()), 1 + 8 * 3)
        self.assertIn("verified", done.stderr)

        self.write_cluster_file(two_workers)
        printed = self.shell(sql + staying).stdout
        self.assertRegex(printed, r"(?m)^w1,up,.*\nw2,up,")
        self.assertTrue(printed.endswith(done.stdout), printed)
        self.assertEqual(shape(self.shell(sql + analyze).stdout), shape(analysis))
        self.assertEqual(self.shell(stored).stdout, stored_plan)
        self.assertEqual((self.folder / "db/segments").resolve(),
                         (self.folder / "shared").resolve())

        self.write("sensors-1.csv", "time,device,value\n1,a,2\n2,a,4\n")
        wanted = self.query(sampled("'sensors-1.csv'"))
        self.assertEqual(self.query_cluster("workers:\n" + shards, sampled("sensors")), wanted)
        for key in self.shell(keygen).stdout.split():
            with_keys = with_keys.replace("the 40 characters that keygen printed", key, 1)
        self.assertEqual(self.query_cluster(with_keys, sampled("'sensors-1.csv'")), wanted)

    def test_files(self):
        reading, by_keys, declaring, error = blocks("guide/files.md")
        self.write("log.csv", "time,load\n2026-01-31 13:05,0.5\n")
        self.write("logs/1.csv.gz", gzip.compress(b"time,load\n2026-02-01 13:05,7\n"))
        self.write("export.csv", "day;level\n01/02/2026;-9999\n13/02/2026;1,5\n")
        self.assertEqual([row[:2] for row in self.query(reading)], [
            ["time", "load"], ["2026-01-31 13:05:00", "0.5"],
            ["time", "load"], ["2026-02-01 13:05:00", "7"],
            ["day", "level"], ["2026-02-01", ""], ["2026-02-13", "1.5"],
            ["column", "type"], ["day", "DATE"], ["level", "DOUBLE"]])

        for site, month, temp in ("oslo", 11, 4), ("oslo", 12, -2), ("rome", 12, 9):
            folder = f"lake/site={site}/month={month}"
            (self.folder / folder).mkdir(parents=True)
            self.query(f"COPY (SELECT {temp} AS temp) TO '{folder}/a.parquet'")
        self.assertEqual(sorted(self.query(by_keys)[1:]), [["oslo", "-2"], ["rome", "9"]])

        self.write("logs/1.csv.gz", gzip.compress(b"note,value,time\nx,0.123456789,2026-02-01\n"))
        self.assertEqual(self.query(declaring + "SELECT * FROM readings"),
                         [["time", "value"], ["2026-02-01 00:00:00", "0.12345679"]])

        self.write("log.csv", "time,load\n1,0.5\n2,0.7\n3,#DIV/0!\n4,0.6\n")
        self.assertIn(error, self.refuse("query", "SELECT * FROM 'log.csv'"))

    def test_storage(self):
        loading, keys = blocks("guide/storage.md")
        zone_maps, = blocks("guide/tuning.md")
        self.assertEqual(self.succeed("query", keys).stdout.splitlines(),
                         re.findall(r"(?m)^-- (.*)", keys))
        header, wanted = "time,device,temperature,pressure\n", "2026-01-01 00:00:30,dev007,20.5,9\n"
        self.write("data/a.csv", header + wanted + "2026-01-01 00:01:30,dev007,22.5,9\n")
        self.assertEqual(self.shell(loading).stdout, header + wanted)
        self.assertEqual(self.query(zone_maps, "--db", "plant"),
                         [["page", "min", "max"], ["", "20.5", "22.5"], ["0", "20.5", "22.5"]])

    def test_format(self):
        text = page("internals/format.md")
        values, spelled = re.search(r"The doubles (.*) are (`.*`):", text).groups()
        self.query("CREATE TABLE t (x DOUBLE); COPY t FROM '-'; OPTIMIZE TABLE t", "--db", "db",
                   stdin="x\n" + values.replace(", ", "\n"))
        segment, = (self.folder / "db/segments").glob("*.seg")
        wanted = bytes.fromhex(spelled.replace("`", ""))
        self.assertEqual(segment.read_bytes()[:len(wanted)].hex(" "), wanted.hex(" "))

    def test_object_storage(self):
        _, error, roots = blocks("guide/object-storage.md")
        with s3_support.Mock() as store, mock.patch.dict(os.environ, store.env):
            store.objects["logs/a.csv"] = b"time,device,value\n1,a,2\n"
            worker = blocks("guide/cluster.md")[1].split("    roots:")[0]
            self.assertEqual(self.query_cluster(worker + roots,
                                                "SELECT value FROM 's3://lake/logs/a.csv'"),
                             [["value"], ["2"]])
            store.fault = lambda _: s3_support.refusal(403, "SignatureDoesNotMatch")
            self.assertIn(error, self.refuse("query", "SELECT * FROM 's3://lake/a.csv'"))

    def test_command_line(self):
        _, in_place = blocks("reference/command-line.md")
        (self.folder / "build").symlink_to(support.BUILD)
        printed = self.shell(in_place + "complete -p tercet").stdout
        self.assertRegex(printed, r"(?s)TERCET\(1\).*-F _tercet tercet\n")

    def test_deployment(self):
        """Only what makes the files: the rest needs systemd, Docker or Kubernetes."""
        keys, systemd, compose, kubernetes = blocks("guide/deployment.md")
        shutil.copytree(support.ROOT / "deploy", self.folder / "deploy",
                        ignore=shutil.ignore_patterns("config"))
        (self.folder / "build").symlink_to(support.BUILD)
        for block in keys, compose, kubernetes:
            self.shell("".join(re.findall(r"(?m)^(?:cd |\S*new-cluster ).*\n", block)))
        named = re.findall(r"(?<= )(?:build|config|deploy)/\S+", systemd + compose)
        for folder, manifest in ("docker", "compose.yaml"), ("kubernetes", "kustomization.yaml"):
            text = (self.folder / "deploy" / folder / manifest).read_text()
            named += [f"deploy/{folder}/{name}" for name in re.findall(r"config/[\w.-]+", text)]
        self.assertGreater(len(named), 10)
        self.assertEqual([name for name in named if not (self.folder / name).exists()], [])
