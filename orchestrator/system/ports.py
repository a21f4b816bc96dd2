"""Finds out about loopback ports by binding, without connecting to anything."""

import errno
import socket
import sys


class FreePorts:
    """Never gives the same port twice: a tree's port looks free while the tree does not use it."""

    def __init__(self) -> None:
        self._given: set[int] = set()

    def take(self) -> int:
        while True:
            with socket.socket() as probe:
                probe.bind(("127.0.0.1", 0))
                if (port := int(probe.getsockname()[1])) not in self._given:
                    self._given.add(port)
                    return port


def is_listened_on(port: int) -> bool:
    # Without SO_REUSEADDR a connection that has just closed would count. On macOS the option
    # would hide a server that listens on all addresses.
    return is_unavailable(port, reuse=sys.platform == "linux")


def is_unavailable(port: int, reuse: bool = False) -> bool:
    for family, host in ((socket.AF_INET, "127.0.0.1"), (socket.AF_INET6, "::1")):
        try:
            with socket.socket(family) as probe:
                probe.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, reuse)
                probe.bind((host, port))
        except OverflowError:
            return False
        except OSError as error:
            if error.errno == errno.EADDRINUSE:
                return True
    return False
