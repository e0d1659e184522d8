import errno
import os
import random
from pathlib import Path

import pytest


@pytest.mark.parametrize("size", [0, 1, 1 << 16, (5 << 20) + 1])
def test_what_is_written_is_read_back(loop, tmp_path, size):
    data = random.Random(size).randbytes(size)
    path = tmp_path / os.fsdecode(b"not utf-8 \xff")
    path.write_bytes(b"what was there before")
    assert loop.run(loop.write_file(path, data)) == size
    assert path.read_bytes() == data
    assert loop.run(loop.read_file(path)) == data


def test_appending_and_reading_a_range(loop, tmp_path):
    path = tmp_path / "file"
    data = bytearray(b"01234")
    first = loop.write_file(path, data, append=True)
    data.clear()
    loop.run(first)
    loop.run(loop.write_file(path, b"56789", append=True))
    assert loop.run(loop.read_file(path, offset=3, size=4)) == b"3456"
    assert loop.run(loop.read_file(path, offset=8, size=100)) == b"89"
    assert loop.run(loop.read_file(path, offset=100)) == b""
    assert loop.run(loop.read_file(path, size=0)) == b""


def test_files_of_unknown_size(loop, tmp_path, elsewhere):
    assert loop.run(loop.read_file("/proc/self/cmdline")) == Path("/proc/self/cmdline").read_bytes()
    os.mkfifo(tmp_path / "fifo")
    elsewhere((tmp_path / "fifo").write_bytes, bytes(200_000))
    assert loop.run(loop.read_file(tmp_path / "fifo")) == bytes(200_000)


def test_errors_have_their_class_errno_and_file_name(loop, tmp_path):
    descriptors = os.listdir("/proc/self/fd")
    missing = str(tmp_path / "missing")
    for future, kind, number, name in (
        (loop.read_file(missing), FileNotFoundError, errno.ENOENT, missing),
        (loop.read_file(tmp_path), IsADirectoryError, errno.EISDIR, str(tmp_path)),
        (loop.write_file("/dev/full", b"x"), OSError, errno.ENOSPC, "/dev/full"),
    ):
        with pytest.raises(kind) as caught:
            loop.run(future)
        assert (caught.value.errno, caught.value.filename) == (number, name)
    assert os.listdir("/proc/self/fd") == descriptors


def test_an_endless_read_can_be_cancelled(loop):
    read = loop.read_file("/dev/zero")
    loop.call_later(0.001, read.cancel)
    loop.run()
    assert read.cancelled()
