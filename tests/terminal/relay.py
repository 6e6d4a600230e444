"""A slow link: `python -m tests.terminal.relay BITS_A_SECOND ROUND_TRIP_SECONDS COMMAND...`.

Its queue has no limit, like the buffers of SSH and TCP, so the command is never held back.
"""

import fcntl
import os
import pty
import queue
import sys
import termios
import threading
import time
import tty
from contextlib import suppress

_PACKET = 1400


def carry(source, sink, rate, delay):
    packets = queue.SimpleQueue()

    def take():
        free_at = 0
        with suppress(OSError):
            while packet := os.read(source, _PACKET):
                free_at = max(free_at, time.monotonic()) + len(packet) / rate
                packets.put((free_at + delay, packet))
        packets.put(None)

    threading.Thread(target=take, daemon=True).start()
    for due, packet in iter(packets.get, None):
        time.sleep(max(0, due - time.monotonic()))
        os.write(sink, packet)


def main(bits, round_trip, *command):
    size = fcntl.ioctl(0, termios.TIOCGWINSZ, bytes(8))
    child, master = pty.fork()
    if not child:
        fcntl.ioctl(0, termios.TIOCSWINSZ, size)
        os.execvp(command[0], command)
    tty.setraw(0)
    link = float(bits) / 8, float(round_trip) / 2
    threading.Thread(target=carry, args=(0, master, *link), daemon=True).start()
    carry(master, 1, *link)
    return os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
