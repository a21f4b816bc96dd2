"""Passes an interruption on to the threads, which no signal reaches."""

import threading


class Stopping(threading.Event):
    by_user = False
    """Otherwise it is for an error in another thread."""

    def begin(self, by_user: bool) -> None:
        self.by_user = by_user
        self.set()

    def check(self) -> None:
        if self.is_set():
            raise KeyboardInterrupt

    def sleep(self, seconds: float) -> None:
        self.wait(seconds)
        self.check()
