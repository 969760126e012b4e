"""The defaults under a cgroup's limits, and what the Compose file lets through.

The cgroups are plain folders, to which a mount namespace points the process."""

import os
import re
import subprocess
import tempfile
from pathlib import Path

import support
from cluster_support import ClusterTest

GIB = 1 << 30
VERSION_2 = "0::/pod/box", "/ {} rw - cgroup2 cgroup2 rw"
VERSION_1 = ("4:cpuset:/other\n3:cpu,memory:/pod/box",
             "/ {} rw shared:1 - cgroup cgroup rw,cpu,memory")
SUBTREE = "3:cpu,memory:/docker/1/pod/box", "/docker/1 {} rw - cgroup cgroup rw,cpu,memory"


def quota_1(group, micros):
    return {f"{group}/cpu.cfs_quota_us": micros, f"{group}/cpu.cfs_period_us": 100000}


class Cgroups(ClusterTest):
    def defaults(self, hierarchy, files):
        """The threads and the memory limit of a worker."""
        if subprocess.run(["sh", "-c", "unshare --mount true"], capture_output=True).returncode:
            self.skipTest("a mount namespace needs root")
        tree = Path(tempfile.mkdtemp(dir=self.folder))
        groups, mount = hierarchy
        self.write("cgroup", f"{groups}\n")
        self.write("mountinfo", f"1 1 0:1 / / rw - ext4 /dev/a rw\n2 1 0:2 {mount.format(tree)}\n")
        for name, content in files.items():
            self.write(tree / name, f"{content}\n")
        worker = self.new_cluster([{}], name=f"{tree.name}.yaml").workers[0]
        script = (f'for name in cgroup mountinfo; do mount --bind {self.folder}/$name '
                  f'/proc/$$/$name; done; exec "$@"')
        worker.wrapper = ["unshare", "--mount", "sh", "-ec", script, "sh"]
        worker.start()
        threads, memory = re.findall(r"threads (\d+), memory limit (.*)", worker.log())[-1]
        return int(threads), memory

    def test_threads_follow_the_cpu_quota(self):
        cores = len(os.sched_getaffinity(0))
        if cores < 2:
            self.skipTest("one core cannot show a quota")
        for hierarchy, files, threads in [
            (VERSION_2, {"pod/box/cpu.max": "50000 100000"}, 1),
            (VERSION_2, {"pod/box/cpu.max": "max 100000", "pod/cpu.max": "20000 20000"}, 1),
            (VERSION_2, {"pod/box/cpu.max": "150000 100000"}, 2),
            (VERSION_2, {"pod/box/cpu.max": "900000000 100000"}, cores),
            (VERSION_1, {**quota_1("pod/box", -1), **quota_1("pod", 100000)}, 1),
            (VERSION_1, {**quota_1("pod/box", -1), **quota_1("other", 100000)}, cores),
            (SUBTREE, quota_1("pod/box", 100000), 1),
        ]:
            with self.subTest(files):
                self.assertEqual(self.defaults(hierarchy, files)[0], threads)

    def test_the_memory_limit_is_half_of_the_cgroup_s(self):
        for hierarchy, files in [
            (VERSION_2, {"pod/box/memory.max": "max", "pod/memory.max": GIB}),
            (VERSION_2, {"pod/box/memory.max": 2 * GIB, "pod/box/memory.high": GIB}),
            (VERSION_1, {"pod/box/memory.stat": f"cache 5\nhierarchical_memory_limit {GIB}"}),
            (SUBTREE, {"memory.limit_in_bytes": 2 * GIB, "pod/memory.limit_in_bytes": GIB}),
        ]:
            with self.subTest(files):
                self.assertRegex(self.defaults(hierarchy, files)[1], r"^512(\.0)? MiB")


class Compose(support.TercetTest):
    def test_containers_can_reach_a_store(self):
        text = (support.ROOT / "deploy/docker/compose.yaml").read_text()
        self.assertNotRegex(text, r"internal:|network_mode:|ports:")
        self.assertIn("- AWS_ENDPOINT_URL\n", text)
