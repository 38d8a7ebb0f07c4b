"""What the tests run in workers. Spawned workers import it by name."""

import os
import signal
import time

from dagdocs.errors import UserError


def act(item):
    match item:
        case "hang":
            return sum(range(10**15))  # one call in C, which no signal handler interrupts
        case "wait":
            return time.sleep(1)
        case "wait for ever":
            return signal.pause()
        case "crash":
            time.sleep(0.1)  # else pebble may miss whose death it is, and wait for the deadline
            return act("crash at once")
        case "crash at once":
            os.kill(os.getpid(), signal.SIGKILL)
        case "memory":
            return bytearray(2**34)
        case "error":
            raise KeyError("private text")
        case "refusal":
            raise UserError("mend this")
        case "pid":
            return os.getpid()
        case "zone":
            return time.strftime("%z")
        case "announce":
            print(os.getpid(), flush=True)
            return act("hang")
    return item * 2
