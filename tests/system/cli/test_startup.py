"""Libraries that are slow to load stay unloaded until something needs them."""

import os
import re
import subprocess

import support

SQUARE = "ST_GeomFromText('POLYGON((0 0, 2 0, 2 2, 0 2, 0 0))')"


class Startup(support.TercetTest):
    def loaded_by(self, *command):
        done = subprocess.run(command, env={**os.environ, "LD_DEBUG": "files"}, text=True,
                              capture_output=True, check=True)
        return set(re.findall(r"file=lib(geos_c|zmq|ssl|crypto|curl|cairo)\.", done.stderr))

    def test_only_what_is_used_is_loaded(self):
        self.assertEqual(self.loaded_by(support.TERCET, "query", "SELECT 1"), set())
        self.assertEqual(self.loaded_by(support.WORKER, "--version"), set())
        self.assertEqual(self.loaded_by(support.TERCET, "query", f"SELECT ST_IsValid({SQUARE})"),
                         {"geos_c"})
