import sys
import threading
import time

import pytest

import gyre


def test_a_job_runs_on_the_pool_and_its_callbacks_on_the_loop(loop):
    threads = []
    job = loop.queue_work(threading.get_ident)
    job.add_done_callback(lambda _: threads.append(threading.get_ident()))
    with pytest.raises(gyre.InvalidStateError):
        job.result()
    assert loop.run(job) != threading.get_ident()
    job.add_done_callback(lambda _: threads.append(threading.get_ident()))
    assert len(threads) == 1
    loop.run()
    assert threads == [threading.get_ident()] * 2


def test_run_until_a_future_leaves_other_work_alone(loop):
    timer = loop.call_later(1000, print)
    assert loop.run(loop.queue_work(int, "ff", base=16)) == 255
    assert timer.active


def test_an_interrupted_run_until_does_not_stop_a_later_run(loop, held_pool):
    job = loop.queue_work(int)
    loop.next_tick(loop.stop)
    with pytest.raises(gyre.InvalidStateError):
        loop.run(job)
    calls = []
    job.add_done_callback(lambda _: loop.call_later(0.01, calls.append, "after"))
    held_pool.set()
    loop.run()
    assert calls == ["after"]


def test_a_jobs_exception_lands_in_its_future(loop, caplog):
    job = loop.queue_work(sys.exit, 3)
    loop.run()
    with pytest.raises(SystemExit):
        job.result()
    del job
    assert not caplog.records


def test_an_exception_that_nobody_asks_for_is_logged(loop, caplog):
    loop.queue_work(int, "not a number")
    loop.run()
    assert [record.exc_info[0] for record in caplog.records] == [ValueError]


def test_a_failing_done_callback_does_not_skip_the_next(loop):
    calls = []
    job = loop.queue_work(int)
    job.add_done_callback(lambda _: 1 / 0)
    job.add_done_callback(calls.append)
    with pytest.raises(ZeroDivisionError):
        loop.run()
    assert calls == [job]


def test_only_a_waiting_job_can_be_cancelled(loop, held_pool):
    calls = []
    waiting = loop.queue_work(calls.append, "ran")
    waiting.add_done_callback(calls.append)
    assert waiting.cancel()
    held_pool.set()
    started, release = threading.Event(), threading.Event()
    running = loop.queue_work(lambda: (started.set(), release.wait()))
    started.wait()
    was_cancelled = running.cancel()
    release.set()
    loop.run()
    assert not was_cancelled
    assert calls == [waiting]
    with pytest.raises(gyre.CancelledError):
        waiting.result()


def test_closing_waits_for_running_jobs_and_cancels_the_rest(loop):
    started = threading.Barrier(gyre.pool_size() + 1)

    def outlast_close():
        started.wait()
        while not loop.closed:
            time.sleep(0.001)
        return "finished"

    running = [loop.queue_work(outlast_close) for _ in range(gyre.pool_size())]
    started.wait()
    waiting = loop.queue_work(print)
    loop.close()
    assert {job.result() for job in running} == {"finished"}
    assert waiting.cancelled()


def test_the_pool_can_grow(loop):
    before = gyre.pool_size()
    gyre.set_pool_size(before + 2)
    together = threading.Barrier(before + 2, timeout=60)
    jobs = [loop.queue_work(together.wait) for _ in range(before + 2)]
    loop.run()
    gyre.set_pool_size(before)
    assert sorted(job.result() for job in jobs) == list(range(before + 2))
