"""Parquet files in old forms, damaged ones, and ones that claim more than they hold."""

import gzip
import subprocess

import support
from parquet_support import (BIT_PACKED, BROTLI, BYTE_ARRAY, DELTA, DICTIONARY, GZIP, INT32, INT_8,
                             LIST, LZ4, LZ4_RAW, LZO, OPTIONAL, REPEATED, SNAPPY, UTF8, ZSTD, build,
                             counted, dictionary_page, field, pack, page, readings, runs, thrift,
                             varint, wrap)

THREE = pack("i", [1, 2, 3])
HUGE = 2**31 - 1
# Three numbers in each codec. Those that have no compressor at hand are one literal.
COMPRESSED = {
    SNAPPY: varint(12) + bytes([11 << 2]) + THREE,
    GZIP: gzip.compress(THREE),
    BROTLI: bytes([0xb0, 0x00, 0x10]) + THREE + bytes([3]),
    LZ4: (12).to_bytes(4, "big") + (13).to_bytes(4, "big") + bytes([0xc0]) + THREE,
    ZSTD: subprocess.check_output(["zstd"], input=THREE),
    LZ4_RAW: bytes([0xc0]) + THREE,
}


def numbers(pages, changes=None, rows=3, **type_):
    return build([field("x", INT32, **type_)], [(rows, [(pages, changes or {})])])


class ParquetDamage(support.TercetTest):
    def values(self, content):
        self.write("x.parquet", content)
        return [row[0] for row in self.query("SELECT * FROM 'x.parquet'")[1:]]

    def assert_refused(self, content, message):
        """In so little memory that an allocation for a claim would give another error."""
        self.write("x.parquet", content)
        printed = self.refuse("query", "--memory-limit", "16MiB", "SELECT * FROM 'x.parquet'")
        self.assertIn(message, printed)
        self.assertIn("x.parquet", printed)

    def test_old_forms(self):
        levels = runs([0, 1, 0, 0]) + runs([1, 1, 0, 1])
        self.assertEqual(self.values(numbers(page(4, levels + THREE), {5: 4}, repetition=REPEATED)),
                         ["{1,2}", "{}", "{3}"])
        two_levels = [field("x", None, OPTIONAL, LIST, children=1), field("array", INT32, REPEATED)]
        across_pages = (page(1, runs([0]) + runs([2]) + THREE[:4])
                        + page(3, runs([1, 1, 0]) + runs([2, 2, 0]) + THREE[4:]))
        self.assertEqual(self.values(build(two_levels, [(2, [(across_pages, {5: 4})])], width=1)),
                         ["{1,2,3}", ""])
        uncounted = build([field("x", INT32)], [(3, [page(3, THREE)])], footer={3: 0})
        self.assertEqual(self.values(uncounted), ["1", "2", "3"])
        packed = page(4, bytes([0b11010000]) + THREE, levels=BIT_PACKED)
        self.assertEqual(self.values(numbers(packed, rows=4, repetition=OPTIONAL)),
                         ["1", "2", "", "3"])
        self.assertEqual(self.values(numbers(page(3, COMPRESSED[LZ4_RAW], claimed=12), {4: LZ4})),
                         ["1", "2", "3"])

    def test_no_codec_believes_a_claimed_size(self):
        for codec, body in COMPRESSED.items():
            with self.subTest(codec):
                self.assertEqual(self.values(numbers(page(3, body, claimed=12), {4: codec})),
                                 ["1", "2", "3"])
                for claimed in HUGE, 11:
                    self.assert_refused(numbers(page(3, body, claimed=claimed), {4: codec}),
                                        "does not decompress to its stated size")

    def test_a_page_that_really_is_large_meets_the_memory_limit(self):
        rows = 8_000_000
        content = numbers(page(rows, subprocess.check_output(["zstd"], input=bytes(4 * rows)),
                               claimed=4 * rows), {4: ZSTD}, rows)
        self.assert_refused(content, "memory")
        self.assertEqual(self.query("SELECT count(x) FROM 'x.parquet'")[1], [str(rows)])

    def test_damage_is_named(self):
        whole, plain = readings(0, 10), page(3, THREE)
        indexes = page(3, bytes([8, 6, 5]), DICTIONARY)
        deep = {}
        for _ in range(100):
            deep = {1: deep}
        for content, message in [
            (b"", "is empty"),
            (b"time,value\n1,2\n3,4\n", "not Parquet"),
            (whole[:-1], "cut short"),
            (b"PARE" + whole[4:-4] + b"PARE", "encrypted"),
            (whole[:-8] + pack("I", [HUGE]) + b"PAR1", "footer is longer than the file"),
            (wrap(b"", b"\x29\xfc" + varint(HUGE)), "schema is malformed"),
            (wrap(b"", thrift({9: deep})), "footer is malformed"),
            (build([field("x", INT32)], [], width=HUGE), "schema is incomplete"),
            (build([field("x", children=HUGE)], []), "schema is incomplete"),
            (build([field(f"c{i}", INT32) for i in range(4097)], []), "more than 4096 columns"),
            (build([field("x", INT32)], [(3, [plain])], footer={3: 4}), "do not add up"),
            (build([field("x", INT32)], [(3, [plain, plain])]), "the schema's columns"),
            (numbers(plain, rows=2**40), "more than 4294967295 rows"),
            (numbers(plain, {5: 2}), "does not have its row group's rows"),
            (numbers(plain, {7: 2**40}), "lies outside the file"),
            (numbers(plain, {9: -1}), "lies outside the file"),
            (numbers(plain, {4: LZO}), "LZO is not supported"),
            (numbers(plain, rows=HUGE), "ends before its last row"),
            (numbers(b"\x15" + bytes([255]) * 20), "header of a page is malformed"),
            (numbers(page(3, THREE, header={3: HUGE})), "outside its column chunk"),
            (numbers(page(3, THREE, header={4: 1})), "checksum"),
            (numbers(page(4, THREE)), "more rows than its row group"),
            (numbers(page(3, THREE[:8])), "values of a page"),
            (numbers(page(3, THREE, 99)), "encoding 99"),
            (numbers(page(3, varint(2**30) + b"\1" + varint(HUGE) + b"\0\0\x40", DELTA)),
             "values of a page"),
            (numbers(page(3, runs([1, 1]) + THREE), repetition=OPTIONAL), "levels of a page"),
            (numbers(page(3, runs([1, 0, 0]) + runs([1, 1, 1]) + THREE), repetition=REPEATED),
             "levels of a page"),
            (numbers(dictionary_page(HUGE, THREE) + indexes), "values of a page"),
            (numbers(dictionary_page(3, THREE) + indexes), "outside its dictionary"),
            (numbers(page(3, pack("i", [1, 2, 300])), converted=INT_8), "out of the range"),
            (build([field("x", BYTE_ARRAY)], [(1, [page(1, pack("I", [HUGE]))])]),
             "values of a page"),
            (build([field("x", BYTE_ARRAY, converted=UTF8)], [(1, [page(1, counted(b"\xff"))])]),
             "not UTF-8"),
        ]:
            with self.subTest(message):
                self.assert_refused(content, message)
