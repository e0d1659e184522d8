import gc
import math
import time

import pytest

import gyre


def test_ticks_come_before_microtasks_and_those_before_immediates(loop):
    order = []

    def first():
        loop.set_immediate(order.append, "immediate")
        loop.queue_microtask(order.append, "microtask")
        loop.next_tick(lambda: (order.append("tick"), loop.next_tick(order.append, "inner tick")))

    loop.call_later(0, first)
    loop.run()
    assert order == ["tick", "inner tick", "microtask", "immediate"]


def test_timers_fire_in_order_and_never_early(loop):
    fired = []
    start = time.monotonic()
    for delay in (-1, 0, 0.0005, 0.02):
        loop.call_later(delay, lambda delay: fired.append((delay, time.monotonic() - start)), delay)
    loop.run()
    assert [delay for delay, _ in fired] == [-1, 0, 0.0005, 0.02]
    assert all(elapsed >= delay for delay, elapsed in fired)


def test_an_interval_repeats_until_cancelled(loop):
    calls = []

    def tick():
        calls.append(timer.active)
        if len(calls) == 3:
            timer.cancel()

    timer = loop.call_every(0.001, tick)
    loop.run()
    assert calls == [True] * 3
    assert not timer.active


@pytest.mark.parametrize("method", ["call_later", "next_tick", "queue_microtask", "set_immediate"])
def test_cancelling_affects_only_its_own_call(loop, method):
    calls = []
    delay = [0] if method == "call_later" else []
    schedule = getattr(loop, method)
    finished = schedule(*delay, calls.append, "first")
    schedule(*delay, calls.append, "cancelled").cancel()
    loop.run()
    reusers = [schedule(*delay, calls.append, "reuser") for _ in range(2)]
    finished.cancel()
    assert all(call.active for call in reusers)
    loop.run()
    assert calls == ["first", "reuser", "reuser"]


def test_an_unreferenced_timer_lets_the_run_end_and_does_not_infect_the_next(loop):
    calls = []
    timer = loop.call_later(math.inf, calls.append, "never")
    timer.unref()
    loop.run()
    timer.cancel()
    with pytest.raises(gyre.ClosedError):
        timer.ref()
    loop.call_later(0.01, calls.append, "next")
    again = loop.call_later(0.02, calls.append, "referenced again")
    again.unref()
    again.ref()
    loop.run()
    assert calls == ["next", "referenced again"]


def test_a_burst_of_dropped_timers_and_tasks_all_run(loop):
    calls = []
    count = 10_000
    for number in range(count):
        loop.call_later(0, calls.append, number)
        loop.next_tick(calls.append, number)
    gc.collect()
    loop.run()
    assert calls == [*range(count), *range(count)]


def test_a_tick_budget_lets_a_timer_through(loop):
    fired = []

    def spin():
        if not fired:
            loop.next_tick(spin)

    loop.set_tick_budget(0.001)
    loop.next_tick(spin)
    loop.call_later(0.005, fired.append, True)
    loop.run()
    assert fired


def test_bad_arguments_are_refused_at_the_call(loop):
    server = loop.listen("127.0.0.1", 0, print)
    for call in (
        lambda: loop.call_later(math.nan, print),
        lambda: loop.call_every(0, print),
        lambda: loop.set_tick_budget(-1),
        lambda: gyre.set_pool_size(0),
        lambda: loop.monitor_delay(0),
        lambda: loop.listen("127.0.0.1", 65536, print),
        lambda: loop.connect("127.0.0.1\0", server.address[1]),
        lambda: loop.read_file("a\0b"),
        lambda: loop.read_file("a", offset=-1),
        lambda: loop.run(print),
    ):
        with pytest.raises(ValueError):
            call()
    for call in (
        lambda: loop.call_later("1", print),
        lambda: loop.call_later(1, None),
        lambda: loop.next_tick(None),
        lambda: loop.queue_work(None),
        lambda: loop.wakeup(None),
        lambda: loop.call_soon_threadsafe(None),
        lambda: loop.write_file("a", "text"),
        lambda: loop.listen("127.0.0.1", 0, print, backlog="many"),
    ):
        with pytest.raises(TypeError):
            call()
    server.close()
    loop.run()
