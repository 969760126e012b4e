"""What a refused point must leave alone, and failures that are not the agent's fault."""

from agent_support import AgentTest

PATH = "/write?precision=s"


class RefusedPoints(AgentTest):
    def setUp(self):
        super().setUp()
        self.serve()

    def test_no_point_hides_a_system_table(self):
        answer = self.post(PATH, "pg_roles rolname=\"x\" 1\npg_up value=1 1", 400)
        self.assertIn("1 stored, 1 refused; line 1: \"pg_roles\" takes no points", answer["error"])
        self.assertEqual(self.lines("SELECT rolname FROM pg_roles WHERE rolsuper"), ["tercet"])
        self.assertEqual(self.lines("SHOW TABLES"), ["pg_up"])

    def test_a_table_whose_first_or_only_points_are_bad_gains_nothing_from_them(self):
        self.post(PATH, "a v=1,w=1 1\nb v=1 1\nc v=1 1")
        bad = ["b,tag=x new=1,v=t 2", "a w=9,new=1,v=t 2", "d v=1,v=2 2"]
        answer = self.post(PATH, "\n".join(bad + ["c v=2 2"] + bad + ["a v=2 2"]), 400)
        self.assertIn("2 stored, 6 refused; line 1", answer["error"])
        self.assertEqual(self.lines("SHOW TABLES"), ["a", "b", "c"])
        first, second = "1970-01-01 00:00:01,", "1970-01-01 00:00:02,"
        self.assertEqual([self.lines(f"SELECT * FROM {name} ORDER BY time") for name in "abc"], [
            [first + "1,1", second + "2,"], [first + "1"], [first + "1", second + "2"]])

    def test_a_damaged_segment_asks_for_the_batch_again(self):
        self.post(PATH, "\n".join(f"m v={i * i % 97} {2 * i}" for i in range(3000)))
        self.lines("OPTIMIZE TABLE m")
        self.server.stop()
        for path in self.folder.glob("db/segments/*.seg"):
            path.chmod(0o600)
            path.write_bytes(b"x" * path.stat().st_size)
        self.serve()
        self.assertIn("damaged", self.post(PATH, "m v=1 8\nm v=1 9", 500)["error"])
