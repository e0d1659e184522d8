"""gevent hands libuv Python's allocator, which is gone by the time the process exits.
Run: python gevent_exit.py"""

import os
import subprocess
import sys

PROGRAM = """
import gevent
from gevent.libuv.loop import libuv, ffi

assert type(gevent.get_hub().loop).__module__ == "gevent.libuv.loop"
assert [job.get() for job in [gevent.spawn_later(0.01, int, digit) for digit in "123"]] == [1, 2, 3]

# Watching a file's status is gevent's one use of libuv's pool.
watcher = gevent.get_hub().loop.stat("watched", 0.01)
writer = gevent.spawn(lambda: [(gevent.sleep(0.05), open("watched", "a").write("x")) for _ in range(1000)])
gevent.get_hub().wait(watcher)
writer.kill()
watcher.close()
print(int(ffi.cast("uintptr_t", libuv.uv_version_string())))
print(open("/proc/self/maps").read())
"""

environment = {**os.environ, "GEVENT_LOOP": "libuv", "PYTHONPATH": os.environ["GEVENT"]}
output = subprocess.run([sys.executable, "-c", PROGRAM], env=environment, stdout=subprocess.PIPE, text=True)
assert output.returncode == 0, f"gevent ended with status {output.returncode}"
print("ok gevent exits cleanly")

# gevent has a libuv of its own, so see whose text its uv_version_string returned.
address, *mappings = output.stdout.strip().splitlines()
for mapping in mappings:
    start, end = (int(bound, 16) for bound in mapping.split()[0].split("-"))
    if start <= int(address) < end:
        assert "/libuv.so" in mapping, f"gevent ran on {mapping}"
        print("ok gevent ran on the preloaded library")
        break
else:
    sys.exit("the version is in no mapping")
