"""Numbers inside a JSON file's objects, arrays and features keep the digits that they have."""

import support

INNER = r'{ "a\"1": [0.1, "2.5 \\", true, -1e-7], "b": {"c": 1.2345678901234567890123, "d": 7} }'
COMPACT = r'{"a\"1":[0.1,"2.5 \\",true,-1e-7],"b":{"c":1.2345678901234567890123,"d":7}}'
MEMBERS = f'{{"inner": {INNER}, "price": 12345678901234567.89 }}'


class JsonNumbers(support.TercetTest):
    def test_rows_and_features(self):
        for name, text in [
            ("a.jsonl", MEMBERS),
            ("a.geojson", f'{{"type": "Feature", "properties": {MEMBERS}, "geometry": null}}'),
        ]:
            with self.subTest(name):
                self.write(name, text)
                sql = ('CREATE EXTERNAL TABLE t ("inner" TEXT, price DECIMAL(20,2)) '
                       f"LOCATION '{name}'; SELECT * FROM t")
                self.assertEqual(self.query(sql)[1:], [[COMPACT, "12345678901234567.89"]])
