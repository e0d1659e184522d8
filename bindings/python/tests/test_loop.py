import os
import sys
import threading
import traceback

import pytest

import gyre


def fail(error):
    raise error


def test_a_callbacks_exception_comes_out_of_run_which_can_resume(loop):
    calls = []
    keeper = loop.call_later(1000, calls.append, "never")
    loop.call_later(0, fail, KeyError("boom"))
    with pytest.raises(KeyError, match="boom") as caught:
        loop.run()
    assert traceback.extract_tb(caught.tb)[-1].name == "fail"
    keeper.cancel()
    loop.call_later(0, calls.append, "later")
    loop.run()
    assert calls == ["later"]


def test_further_exceptions_are_logged_and_an_exit_wins(loop, caplog):
    loop.set_immediate(fail, KeyError())
    loop.set_immediate(sys.exit, 3)
    loop.set_immediate(fail, IndexError())
    with pytest.raises(SystemExit):
        loop.run()
    assert [record.exc_info[0] for record in caplog.records] == [KeyError, IndexError]


def test_an_exception_ends_an_endless_chain_of_ticks(loop):
    def spin():
        loop.next_tick(spin)

    loop.next_tick(spin)
    loop.next_tick(fail, KeyError())
    with pytest.raises(KeyError):
        loop.run()


def test_a_nested_loop_keeps_its_own_exceptions(loop):
    def nest():
        with gyre.Loop() as inner, pytest.raises(KeyError):
            inner.next_tick(fail, KeyError())
            inner.run()
        raise IndexError

    loop.next_tick(nest)
    with pytest.raises(IndexError):
        loop.run()


@pytest.mark.parametrize("method", ["run", "close"])
def test_a_callback_cannot_run_or_close_its_loop(loop, method):
    loop.next_tick(getattr(loop, method))
    with pytest.raises(RuntimeError, match="running"):
        loop.run()
    assert not loop.closed


def test_other_threads_are_refused(loop, elsewhere):
    timer = loop.call_later(1000, print)
    wakeup = loop.wakeup(print)
    for call in (loop.run, loop.close, timer.cancel, wakeup.close, lambda: loop.queue_work(print)):
        with pytest.raises(RuntimeError, match="only the thread"):
            elsewhere(call).result()
    assert timer.active


def test_other_threads_run_while_the_loop_sleeps_and_can_stop_it(loop, elsewhere):
    timer = loop.call_later(1000, print)
    loop.call_later(0, elsewhere, loop.stop)
    loop.run()
    assert timer.active


def test_posted_calls_run_in_order_on_the_loops_thread(loop, elsewhere):
    calls = []
    keeper = loop.wakeup(print)

    def post():
        for number in range(1000):
            loop.call_soon_threadsafe(lambda n: calls.append((n, threading.get_ident())), number)
        loop.call_soon_threadsafe(keeper.close)

    elsewhere(post)
    loop.run()
    assert calls == [(number, threading.get_ident()) for number in range(1000)]


def test_a_call_posted_by_the_last_callback_still_runs(loop):
    calls = []
    loop.call_later(0, loop.call_soon_threadsafe, calls.append, "last")
    loop.run()
    assert calls == ["last"]


def test_a_wakeup_can_be_closed_while_threads_send(loop, elsewhere):
    wakeup = loop.wakeup(lambda: wakeup.close())

    def send():
        while True:
            wakeup.send()

    senders = [elsewhere(send) for _ in range(3)]
    loop.run()
    assert all(isinstance(sender.exception(), gyre.ClosedError) for sender in senders)


def test_loops_run_side_by_side(elsewhere):
    def total(count):
        with gyre.Loop() as loop:
            jobs = [loop.queue_work(int, number) for number in range(count)]
            loop.run()
            return sum(job.result() for job in jobs)

    assert [run.result() for run in [elsewhere(total, 200) for _ in range(4)]] == [sum(range(200))] * 4


def test_closing_ends_everything_without_callbacks_or_leaks(tmp_path):
    calls = []
    gyre.Loop().close()
    descriptors = os.listdir("/proc/self/fd")
    with gyre.Loop() as loop:
        server = loop.listen("127.0.0.1", 0, lambda _: None)
        connection = loop.run(loop.connect(*server.address))
        connection.write(bytes(32 << 20))
        cancelled = [
            connection.drain(),
            loop.connect(*server.address),
            loop.connect("localhost", server.address[1]),
            loop.read_file("/dev/zero"),
        ]
        written = loop.write_file(tmp_path / "file", b"whole")
        for future in (*cancelled, written):
            future.add_done_callback(calls.append)
        timer, task = loop.call_later(0, calls.append, 1), loop.next_tick(calls.append, 2)
        loop.call_soon_threadsafe(calls.append, 3)
        wakeup, monitor = loop.wakeup(print), loop.monitor_delay()
    assert not calls
    assert all(future.cancelled() for future in cancelled)
    assert (written.result(), (tmp_path / "file").read_bytes()) == (5, b"whole")
    assert os.listdir("/proc/self/fd") == descriptors
    assert not gyre._core.live
    for call in (
        loop.run,
        wakeup.send,
        monitor.snapshot,
        timer.ref,
        lambda: connection.write(b"x"),
        lambda: server.address,
        lambda: loop.call_later(0, print),
        lambda: loop.call_soon_threadsafe(print),
    ):
        with pytest.raises(gyre.ClosedError):
            call()
    for harmless in (loop.close, loop.stop, timer.cancel, task.cancel, server.close, monitor.close):
        harmless()
