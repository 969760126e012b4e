"""Prometheus's remote write."""

import math
import re
import shutil
import subprocess
import unittest

import agent_support
import support
from agent_support import STALE, AgentTest, nested, series, snappy, varint
from http_support import wait_for

PATH = "/api/v1/write"
HEADERS = {"Content-Type": "application/x-protobuf", "Content-Encoding": "snappy"}


class RemoteWrite(AgentTest):
    def send(self, *parts, status=204):
        return self.post(PATH, snappy(b"".join(parts)), status, HEADERS)

    def test_a_metric_is_a_table_and_its_end_is_null(self):
        self.serve()
        metadata = nested(3, b"\x08\x01")
        request = [series({"__name__": "up", "job": "a", "none": ""}, (1500, 1), (2000, math.nan),
                          (3000, STALE)),
                   series({"value": "v", "__name__": "up", "time": "t"}, (-1, -math.inf)), metadata]
        for parts in (request, request, [], [metadata]):
            self.send(*parts)
        self.assertEqual(self.lines("SELECT * FROM up ORDER BY time"), [
            "1969-12-31 23:59:59.999+00:00,,-Infinity,v,t", "1970-01-01 00:00:01.5+00:00,a,1,,",
            "1970-01-01 00:00:02+00:00,a,NaN,,", "1970-01-01 00:00:03+00:00,a,,,"])
        self.assertIn("(job, exported_value, exported_time, time)", self.definition("up"))

    def test_bad_series_are_refused_and_the_others_stored(self):
        self.serve()
        histogram = nested(1, nested(1, nested(1, b"__name__") + nested(2, b"h")) + nested(4, b""))
        cases = {"no label __name__": series({"job": "a"}, (1, 1)),
                 "NUL": series({"__name__": "a\0b"}, (1, 1)),
                 "no name": series({"__name__": "a", "": "x"}, (1, 1)),
                 "not within the years": series({"__name__": "a"}, (2**62, 1)),
                 "only in case": series({"__name__": "Good"}, (1, 1)),
                 "native histograms": histogram}
        for time, (cause, bad) in enumerate(cases.items()):
            answer = self.send(series({"__name__": "good"}, (time, 1)), bad, status=400)
            self.assertRegex(answer["error"]["message"], f"1 refused; series 2: .*{cause}")
        self.assertEqual(self.lines("SHOW TABLES"), ["good"])
        self.assertEqual(self.lines("SELECT count(*) FROM good"), [str(len(cases))])

    def test_a_bad_message_is_refused_whole(self):
        self.serve()
        sound = series({"__name__": "a"}, (1, 1))
        self.send(sound, sound[:-1], status=400)
        self.post(PATH, sound, 400, HEADERS)
        zeros = varint(2**25 + 65) + b"\0\0" + b"\xfe\x01\x00" * (2**19 + 1)
        self.assertIn("expands", self.post(PATH, zeros, 413, HEADERS)["error"]["message"])
        second_version = "application/x-protobuf;proto=io.prometheus.write.v2.Request"
        self.post(PATH, snappy(sound), 415, {**HEADERS, "Content-Type": second_version})
        self.assertEqual(self.lines("SHOW TABLES"), [])

    def serve_traced(self, *options):
        if support.SANITIZED:
            self.skipTest("LeakSanitizer cannot run under strace")
        if not shutil.which("strace") or subprocess.run(["strace", "-o", "/dev/null", "true"],
                                                        capture_output=True).returncode:
            self.skipTest("strace is absent, or may not trace")
        self.serve(wrapper=["strace", "-Df", "--seccomp-bpf", "-o", "trace", *options])

    def test_a_full_disk_asks_for_the_batch_again(self):
        self.serve()
        self.send(series({"__name__": "a"}, (1, 1)))
        self.server.stop()
        self.serve_traced("-e", "trace=pwrite64", "-e", "inject=pwrite64:error=ENOSPC")
        for name in "ab":
            self.send(series({"__name__": name}, (2, 1)), status=503)
        self.assertEqual(self.lines("SELECT count(*) FROM a"), ["1"])

    def test_hundreds_of_metrics_take_one_sync_and_a_repeat_writes_nothing(self):
        self.serve_traced("-e", "trace=fsync,fdatasync,pwrite64,sendto,sendmsg")
        for time in (1, 2, 2, 3):
            self.send(*(series({"__name__": f"m{n}"}, (time, n)) for n in range(300)))
        trace = wait_for(lambda: (text := (self.folder / "trace").read_text()).count("204 No") == 4
                         and text)
        self.kill()
        # Each request has a thread of its own.
        threads = re.findall(r"(?m)^(\d+) .*204 No", trace)
        calls = [re.findall(rf"(?m)^{thread} +(\w*sync|pwrite64)\(", trace) for thread in threads]
        self.assertEqual([sum("sync" in call for call in own) for own in calls[1:]], [1, 0, 1])
        self.assertEqual(calls[2], [])

    @unittest.skipUnless(shutil.which("prometheus"), "Prometheus is absent")
    def test_a_real_prometheus_loses_and_doubles_nothing_across_a_kill(self):
        port = self.serve().port
        queue = {"batch_send_deadline": "100ms", "max_backoff": "100ms", "min_shards": 2}
        peer = self.enterContext(agent_support.prometheus(self.folder, {
            "global": {"scrape_interval": "500ms"},
            "scrape_configs": [{"job_name": "tercet",
                                "static_configs": [{"targets": [f"127.0.0.1:{port}"]}]}],
            "remote_write": [{"url": f"http://127.0.0.1:{port}{PATH}", "queue_config": queue}]}))

        def samples_there(selector):
            found = peer.ask("GET", "/api/v1/query", query=f"{selector}[1h]")["data"]["result"]
            return [(sorted(each["metric"].items()), round(time * 1000), float(value))
                    for each in found for time, value in each["values"]]

        def samples_here():
            for table in self.lines("SHOW TABLES"):
                text = self.server.post(f"SELECT epoch_ms(time) AS ms, * EXCLUDE (time) "
                                        f"FROM {table} WHERE value IS NOT NULL", format="csv").text
                header, *rows = support.parse_csv(text)
                for row in rows:
                    labels = {name: cell for name, cell in zip(header, row) if cell}
                    time, value = int(labels.pop("ms")), float(labels.pop("value"))
                    yield sorted({**labels, "__name__": table}.items()), time, value

        def await_scrape(is_up):
            known = len(samples_there("up"))
            return wait_for(lambda: [time for _, time, value in samples_there("up")[known:]
                                     if value == is_up], 120)[0]

        wait_for(lambda: "tercet_clients" in self.lines("SHOW TABLES"), 120)
        self.kill()
        await_scrape(False)
        self.serve(port=port)
        end = await_scrape(True)
        sent = sorted(each for each in samples_there('{job="tercet"}') if each[1] <= end)
        stored = wait_for(lambda: len(found := [each for each in samples_here() if each[1] <= end])
                          >= len(sent) and found, 120)
        self.assertEqual(sorted(stored), sent)
        self.assertNotEqual(self.lines("SELECT * FROM tercet_clients WHERE value IS NULL"), [])
        self.assertEqual(self.server.metric("points_refused_total"), 0)
