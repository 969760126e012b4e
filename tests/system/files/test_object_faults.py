"""s3:// against a store that fails, stalls, pages badly and changes under the query."""

import itertools
import os
import signal
import threading
from unittest import mock

import s3_support
from cluster_support import PATIENCE, ClusterTest
from s3_support import page, refusal

ROWS = 20000
TEXT = ("id,note\n" + "".join(f'{i},"{"x" * 99}"\n' for i in range(ROWS))).encode()
SUM = "SELECT sum(id) FROM 's3://lake/a.csv'"
EXPORT = "COPY (SELECT * FROM 'wide.csv') TO 's3://lake/out.csv'"


def is_scan(request):
    """Requests for the header and the sample are shorter."""
    return request.last - request.first > 300000


class ObjectFaults(ClusterTest):
    def setUp(self):
        super().setUp()
        self.store = self.enterContext(s3_support.Mock())
        self.enterContext(mock.patch.dict(os.environ, self.store.env))
        self.store.objects["a.csv"] = TEXT

    def assert_sum(self, *flags):
        self.assertEqual(self.query(SUM, *flags)[1], [str(sum(range(ROWS)))])

    def write_wide(self):
        return self.write("wide.csv", "note\n" + f"{'x' * 999}\n" * 17000).read_bytes()

    def test_passing_faults_are_retried(self):
        def cut_short(request):
            status, body, headers = request.usual()
            return status, body[:len(body) // 2], {**headers, "Content-Length": len(body)}
        faults = [lambda _: refusal(503, "SlowDown"), cut_short, lambda _: refusal(429, "")]
        self.store.fault = lambda request: is_scan(request) and faults and faults.pop()(request)
        self.assert_sum()
        self.assertEqual(faults, [])

    def test_retries_end(self):
        for answer, message, count in [
            (refusal(500, "InternalError"), "tried 6 times: .*HTTP 500 InternalError", 6),
            (refusal(403, "AccessDenied"), "refused the access key", 1),
            (refusal(301, "PermanentRedirect", **{"x-amz-bucket-region": "eu-west-1"}),
             "set AWS_REGION to eu-west-1", 1),
            ((200, TEXT, {}), "more than was asked for", 1),
            ((206, TEXT[5:9], {"Content-Range": "bytes 5-8/99"}), "wrong range", 1),
        ]:
            self.store.requests.clear()
            self.store.fault = lambda _: answer
            error = self.refuse("query", SUM)
            self.assertRegex(error, message)
            self.assertNotIn(s3_support.KEY_ID, error)
            self.assertEqual(len(self.store.requests), count)

    def test_a_store_that_asks_to_slow_down_gets_more_tries(self):
        """tests/unit/files/objects_test.c adds up all the pauses."""
        answers = [refusal(503, "SlowDown")] * 6
        self.store.fault = lambda _: answers and answers.pop()
        self.assert_sum()
        self.assertEqual(answers, [])

    def test_refusals_name_their_cause(self):
        elsewhere = {"Location": f"{self.store.env['AWS_ENDPOINT_URL']}/lake/b.csv"}
        for answer, message in [
            (refusal(307, "TemporaryRedirect", **elsewhere), "redirects to another address"),
            ((301, "", elsewhere), "(?s)redirects .*hint: set AWS_ENDPOINT_URL"),
            (refusal(403, "InvalidObjectState"), "(?s)the object is archived .*hint: restore"),
            (refusal(403, "RequestTimeTooSkewed"), "clock is far from the store's"),
            ((400, "<Error><Code>AuthorizationHeaderMalformed</Code><Region>eu-west-1</Region>",
              {}), "set AWS_REGION to eu-west-1"),
            (refusal(501, "NotImplemented", **{"x-amz-bucket-region": "eu-west-1"}),
             "answered HTTP 501"),
        ]:
            with self.subTest(message):
                self.store.requests.clear()
                self.store.fault = lambda _: answer
                error = self.refuse("query", SUM)
                self.assertRegex(error, message)
                self.assertNotIn("access key", error)
                self.assertEqual(len(self.store.requests), 1)

    def test_credentials_that_cannot_be_had_are_named(self):
        no_key = {"AWS_ACCESS_KEY_ID": "", "AWS_SECRET_ACCESS_KEY": "",
                  "AWS_CONFIG_FILE": str(self.folder / "config")}
        key = "aws_access_key_id = a\naws_secret_access_key = b\n"
        cases = [(name, f"{name} = x", {})
                 for name in ("role_arn", "sso_session", "sso_start_url", "credential_process")]
        cases += [("role_arn", key + "role_arn = x", {}),
                  ("AWS_WEB_IDENTITY_TOKEN_FILE", "", {"AWS_WEB_IDENTITY_TOKEN_FILE": "token"})]
        self.store.fault = lambda _: refusal(403, "AccessDenied")
        for name, profile, env in cases:
            with self.subTest(name):
                self.write("config", f"[default]\n{profile}\n")
                self.assertIn(f"cannot get the credentials that {name} asks for",
                              self.refuse("query", SUM, env={**no_key, **env}))
        self.write("config", "[default]\nrole_arn = x\n")
        self.store.fault = lambda _: None
        self.assertEqual(self.query(SUM, env=no_key), self.query(SUM))

    def test_the_endpoint_for_s3_comes_before_the_profile_s_own(self):
        """Both are on loopback. tests/unit/files/objects_test.c has the files with only one."""
        other = self.enterContext(s3_support.Mock())
        right, wrong = (store.env["AWS_ENDPOINT_URL"] for store in (self.store, other))
        config = self.write("config", f"[default]\nendpoint_url = {wrong}\nservices = own\n"
                                      f"[services own]\ns3 =\n  endpoint_url = {right}\n")
        self.query("COPY (SELECT 1 AS a) TO 's3://lake/out.csv'",
                   env={"AWS_ENDPOINT_URL": "", "AWS_CONFIG_FILE": str(config)})
        self.assertEqual((self.store.objects.get("out.csv"), other.requests), (b"a\n1\n", []))

    def test_an_upload_that_is_damaged_on_its_way_is_sent_again(self):
        wide, seen = self.write_wide(), set()

        def damage_once(request):
            if request.command == "PUT" and request.path not in seen:
                seen.add(request.path)
                request.body = b"?" + request.body[1:]
        self.store.fault = damage_once
        self.query(f"{EXPORT}; COPY (SELECT 1 AS a) TO 's3://lake/small.csv'")
        self.assertEqual(self.store.objects["small.csv"], b"a\n1\n")
        self.assertTrue(self.store.objects["out.csv"] == wide)

    def test_long_ranges_are_read_side_by_side(self):
        together, scans = threading.Barrier(2), itertools.count()

        def meet(request):
            if is_scan(request) and next(scans) < 2:
                together.wait(PATIENCE)
        self.store.fault = meet
        self.assert_sum("--threads", 1, "--memory-limit", "128MB")
        self.assertFalse(together.broken)
        self.assertIn(next(scans), (2, 3))

    def test_a_replaced_object_is_an_error(self):
        for successor, flags in itertools.product(
                (TEXT.replace(b"1", b"2"), TEXT + b"1,x\n", b"", None), ((), ("--workers", 2))):
            def replace(request):
                if is_scan(request):
                    self.store.objects["a.csv"] = successor
            self.store.objects["a.csv"] = TEXT
            self.store.fault = replace
            self.assertIn("s3://lake/a.csv changed while", self.refuse("query", *flags, SUM))

    def test_a_bad_row_has_its_line(self):
        self.store.objects["a.csv"] = TEXT.replace(b'"', b"") + b"1,2,3\n"
        self.assertIn(f"s3://lake/a.csv, line {ROWS + 2}", self.refuse("query", SUM))
        self.assertLess(len(self.store.requests), 35)

    def test_a_stalled_store_does_not_hold_up_an_interrupt_or_a_timeout(self):
        stalled, over = threading.Event(), threading.Event()
        self.addCleanup(over.set)

        def stall(request):
            if is_scan(request):
                stalled.set()
                over.wait()
        self.store.fault = stall
        process = self.begin("query", SUM)
        self.assertTrue(stalled.wait(PATIENCE))
        process.send_signal(signal.SIGINT)
        self.assertEqual(self.end(process, -signal.SIGINT).stdout, "")
        self.store.fault = lambda _: over.wait() and None
        self.assertIn("timeout", self.refuse("query", "--timeout", "200ms", SUM))

    def test_a_session_token_is_sent_and_signed(self):
        seen = []
        self.store.fault = lambda request: seen.append(request.headers)
        self.query(SUM, env={"AWS_SESSION_TOKEN": "to/ken+=="})
        signed = {name: seen[0][name] for name in
                  ("host", "x-amz-content-sha256", "x-amz-date", "x-amz-security-token")}
        self.assertEqual(signed["x-amz-security-token"], "to/ken+==")
        self.assertEqual(seen[0]["authorization"],
                         s3_support.signature("GET", "/lake/a.csv", signed))

    def test_pages(self):
        keys = [f"p/{i} &<+%41.csv" for i in range(10)]
        self.store.objects.update({key: f"n\n{i}\n".encode() for i, key in enumerate(keys)})
        sql = "SELECT * FROM 's3://lake/p/*'"
        rows = [["n"], *([str(i)] for i in range(10))]
        self.assertEqual(self.query(sql), rows)

        pages = [page(keys[4:], "a"), (200, page(keys)[1][:90], {}), page([], "b"),
                 refusal(503, "SlowDown"), page(["p/", *keys[:6]])]
        self.store.fault = lambda request: not request.key and pages.pop(0)
        self.assertEqual(self.query(sql), rows)

        for tokens in [""], ["a"], ["a", "b", "c"]:
            circle = itertools.cycle(tokens)
            self.store.fault = lambda _: page(keys, next(circle))
            self.assertIn("pages lead to no end", self.refuse("query", sql))

    def test_every_step_of_an_upload_is_retried(self):
        text, seen = self.write_wide(), set()

        def fail_once(request):
            if request.path not in seen:
                seen.add(request.path)
                return refusal(200 if request.command == "POST" else 500, "InternalError")
        self.store.fault = fail_once
        self.query(EXPORT)
        self.assertTrue(self.store.objects["out.csv"] == text)
        self.assertEqual(len(seen), 4)

    def test_a_failed_upload_leaves_nothing(self):
        self.write_wide()
        self.store.fault = lambda request: (
            request.command == "POST" and request.body and refusal(403, "AccessDenied"))
        self.assertIn("cannot write 's3://lake/out.csv'", self.refuse("query", EXPORT))
        self.assertEqual(self.store.requests[-1], ("DELETE", "out.csv", {"uploadId": "a+b/c"}))
        self.assertEqual((list(self.store.objects), self.store.parts), (["a.csv"], {}))
