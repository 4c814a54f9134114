"""How a command or a stage starts and ends."""

import errno
import io
import os
import signal
import socket
import sys
import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

from matrec.core.errors import MatrecError

STOP_SIGNALS = [getattr(signal, name) for name in ("SIGINT", "SIGTERM", "SIGHUP") if hasattr(signal, name)]


@contextmanager
def as_program() -> Iterator[None]:
    """End with one message and exit code 1 on a user's mistake or a failed read or write."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # for names that the terminal cannot show
    try:
        with _stopping_at_once(), warnings.catch_warnings():
            warnings.showwarning = partial(_show_warning, warnings.showwarning)
            warnings.filterwarnings("ignore", module=r"PIL\.")  # of metadata, and of sizes that we limit
            yield
    except MatrecError as error:
        sys.exit(f"Error: {error}")
    except OSError as error:
        remedy = " Free some space and run it again." if error.errno == errno.ENOSPC else ""
        sys.exit(f"Error: {error}.{remedy}")


def _show_warning(usual: Any, message: Any, category: type[Warning], *where: Any, **more: Any) -> None:
    """Our own warnings speak to the user, who needs no line of code with them."""
    if category.__module__.startswith("matrec."):
        sys.stderr.write(f"Note: {message}\n")
    else:
        usual(message, category, *where, **more)


@contextmanager
def _stopping_at_once() -> Iterator[None]:
    """On Ctrl-C or a request to end, clean up and exit without waiting for the work in flight.

    Python runs a handler only between two calls of the main thread, and one call can take minutes.
    So a thread of its own hears the signal.
    """
    usual = {number: signal.getsignal(number) for number in STOP_SIGNALS}
    usual = {number: handler for number, handler in usual.items() if handler != signal.SIG_IGN}  # nohup
    ear, mouth = socket.socketpair()
    mouth.setblocking(False)

    def listen() -> None:
        with ear:
            while heard := ear.recv(1):
                if heard[0] in usual:
                    _stop(heard[0])

    def restore() -> None:
        if mouth.fileno() >= 0:
            for number, handler in usual.items():
                signal.signal(number, handler)
            signal.set_wakeup_fd(-1)
            mouth.close()

    threading.Thread(target=listen, daemon=True).start()
    signal.set_wakeup_fd(mouth.fileno())
    for number in usual:
        signal.signal(number, lambda *_: threading.Event().wait())  # halt until `listen` has cleaned up
    if hasattr(os, "register_at_fork"):
        os.register_at_fork(after_in_child=restore)
    try:
        yield
    finally:
        restore()


def _stop(number: int) -> None:
    try:
        if files := sys.modules.get("matrec.core.files"):
            files.abandon_work()
    finally:
        os._exit(128 + number)
