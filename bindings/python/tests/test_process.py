"""Signals, forks and the interpreter's exit, each in a process of its own."""

import signal

import pytest

INTERRUPT_SOON = """
    signal.signal(signal.SIGINT, signal.default_int_handler)
    def interrupt_soon(number=signal.SIGINT, delay=0.05):
        threading.Timer(delay, os.kill, (os.getpid(), number)).start()
"""


def outcome(process):
    return process.returncode, process.stdout, process.stderr


@pytest.mark.parametrize(
    "occupation",
    [
        "loop.next_tick(interrupt_soon); loop.call_later(1000, print)",
        "loop.next_tick(list, map(call, [interrupt_soon, partial(time.sleep, 1000)]))",
        "loop.next_tick(lambda: (interrupt_soon(), any(False for _ in iter(int, 1))))",
        "loop.next_tick(interrupt_soon); spin = lambda: loop.next_tick(spin); spin()",
        "loop.next_tick(interrupt_soon); spin = lambda: loop.call_later(0, spin); spin()",
    ],
)
def test_ctrl_c_interrupts_run(python, occupation):
    process = python(f"""{INTERRUPT_SOON}
    from functools import partial
    from operator import call
    with gyre.Loop() as loop:
        {occupation}
        try:
            loop.run()
        except KeyboardInterrupt:
            print(signal.getsignal(signal.SIGINT) is signal.default_int_handler, signal.set_wakeup_fd(-1))
    """)
    assert outcome(process)[:2] == (0, "True -1\n")


def test_interrupts_lose_no_job(python):
    process = python("""
    class Interrupt(Exception): pass
    def interrupt(_, frame):
        if gyre._core.running and gyre._signals._is_bookkeeping(frame):
            raise Interrupt
    signal.signal(signal.SIGALRM, interrupt)
    gyre._core.logger.disabled = True
    with gyre.Loop() as loop:
        done = []
        for number in range(5000):
            loop.queue_work(int).add_done_callback(done.append)
        loop.next_tick(signal.setitimer, signal.ITIMER_REAL, 0.0001, 0.002)
        while len(done) < 5000:
            try:
                loop.run()
            except Interrupt:
                pass
        signal.setitimer(signal.ITIMER_REAL, 0)
    print(len(set(done)))
    """)
    assert outcome(process) == (0, "5000\n", "")


def test_a_programs_own_handler_runs_while_the_loop_sleeps(python):
    process = python(f"""{INTERRUPT_SOON}
    with gyre.Loop() as loop:
        signal.signal(signal.SIGTERM, lambda *_: loop.stop())
        timer = loop.call_later(1000, print)
        loop.next_tick(interrupt_soon, signal.SIGTERM)
        loop.run()
        print(timer.active)
    """)
    assert outcome(process) == (0, "True\n", "")


def test_ctrl_c_goes_to_the_main_thread_when_the_loop_is_on_another(python):
    process = python("""
    signal.signal(signal.SIGINT, signal.default_int_handler)
    def serve():
        with gyre.Loop() as loop:
            loop.call_later(1000, print)
            loop.call_later(0.05, signal.pthread_kill, threading.main_thread().ident, signal.SIGINT)
            loop.run()
    threading.Thread(target=serve, daemon=True).start()
    while True:
        time.sleep(0.1)
    """)
    assert process.returncode == -signal.SIGINT
    assert process.stderr.count("Traceback") == 1


def test_ctrl_c_interrupts_a_close_which_can_resume(python):
    process = python("""
    signal.signal(signal.SIGINT, signal.default_int_handler)
    loop, started, release = gyre.Loop(), threading.Event(), threading.Event()
    def job():
        started.set()
        while not isinstance(signal.getsignal(signal.SIGINT), gyre._signals._Guard):
            time.sleep(0.01)
        os.kill(os.getpid(), signal.SIGINT)
        return release.wait()
    future = loop.queue_work(job)
    started.wait()
    try:
        loop.close()
    except KeyboardInterrupt:
        release.set()
        loop.close()
        print(future.result())
    """)
    assert outcome(process) == (0, "True\n", "")


@pytest.mark.parametrize("start", ["serve()", "threading.Thread(target=serve, daemon=True).start()"])
def test_exit_waits_for_a_running_job(python, start):
    process = python(f"""
    started = threading.Event()
    def serve():
        loop = gyre.Loop()
        loop.call_every(0.0001, int)
        loop.queue_work(lambda: (started.set(), time.sleep(0.2), print("finished")))
        if threading.current_thread().daemon:
            loop.run()
    {start}
    started.wait()
    """)
    assert outcome(process) == (0, "finished\n", "")


def test_a_daemon_thread_that_runs_its_loop_during_exit_ends_quietly(python):
    process = python("""
    made = threading.Event()
    def serve():
        loop = gyre.Loop()
        loop.queue_work(lambda: (made.set(), thread.join(), print("ended")))
        while not loop.closed:
            time.sleep(0.01)
        loop.run()
    thread = threading.Thread(target=serve, daemon=True)
    thread.start()
    made.wait()
    """)
    assert outcome(process) == (0, "ended\n", "")


def test_a_forked_child_makes_its_own_loop_and_leaves_the_parents_alone(python):
    process = python("""
    import warnings; warnings.simplefilter("ignore", DeprecationWarning)
    def fork():
        if os.fork():
            print(os.wait()[1])
            return
        try:
            loop.queue_work(int)
        except gyre.ClosedError:
            with gyre.Loop() as own:
                print(own.run(own.queue_work(str, "child")), flush=True)
    with gyre.Loop() as loop:
        server = loop.listen("127.0.0.1", 0, lambda connection: (print("accepted"), loop.stop()))
        loop.queue_work(int).add_done_callback(lambda _: (fork(), loop.stop()))
        try:
            loop.run()
        except gyre.ClosedError:
            sys.exit()
        loop.connect(*server.address)
        loop.run()
    """)
    assert outcome(process) == (0, "child\n0\naccepted\n", "")
