"""A program to be sampled, in the way that its argument names.

A line with `here: NAME` is where a test expects that frame.
"""

import asyncio
import gc
import sys
import threading
import time


class Größe:
    def __init__(self):
        sorted([1, 2], key=self.计算)  # here: Größe.__init__

    def 计算(self, _):
        time.sleep(120)  # here: Größe.计算


def rows():
    yield Größe()  # here: rows


async def serve():
    await asyncio.sleep(0)
    next(rows())  # here: serve


def descend(depth):
    return descend(depth - 1) if depth else time.sleep(120)


def collect():
    kept = [[i] for i in range(300_000)]
    while kept:
        gc.collect()  # here: collect


def left_leaf(item):
    return [item]


def right_leaf(item):
    return (item,)


def left():
    return list(map(left_leaf, range(3)))


def right():
    return list(map(right_leaf, range(3)))


def churn():
    while True:
        left()
        right()


def threads():
    threading.Thread(target=descend, args=[0], daemon=True).start()
    Größe()


print("ready", flush=True)
match sys.argv[1]:
    case "serve":
        asyncio.run(serve())
    case "descend":
        descend(900)
    case name:
        globals()[name]()
