"""Serving a WSGI application on loopback, with waitress."""

import logging
import socket
import sys
from typing import Any
from wsgiref.types import WSGIApplication

from waitress import create_server, wasyncore
from waitress.channel import HTTPChannel

from casekit.errors import InputError
from casekit.review.team import HOST

# A request waits this long for the thread that re-ranks the rows, many times over. Python's own 5 ms add up to 100.
_SECONDS_A_TURN = 0.0005
_CONNECTIONS = 500  # a browser keeps up to six open, and Windows can watch 512


def bound(port: int) -> socket.socket:
    """Port 0 takes any free one."""
    try:
        return socket.create_server((HOST, port))
    except OSError:
        raise InputError(
            f"Port {port} is in use. If that is an earlier `casekit review`, stop it, or choose another with --port."
        ) from None


class _Channel(HTTPChannel):
    def writable(self) -> bool:
        """Not while a request's thread sends for itself: the main loop would spin, and keep the interpreter from it."""
        sends_for_itself = self.requests and self.total_outbufs_len <= self.adj.outbuf_high_watermark
        return not sends_for_itself and super().writable()


class Listener:
    """A proxy may take the `prefix` off a request's path, or leave it on. Nothing is logged but faults."""

    def __init__(self, app: WSGIApplication, listening: socket.socket, prefix: str, most_bytes: int) -> None:
        logging.getLogger("waitress.queue").setLevel(logging.ERROR)  # it warns whenever a request has to wait
        self.server_address = listening.getsockname()
        self._channels: dict[int, Any] = {}
        self._stopped = False
        self._server = create_server(
            app,
            self._channels,
            sockets=[listening],
            url_prefix=prefix,
            max_request_body_size=most_bytes,
            connection_limit=_CONNECTIONS,
        )
        self._server.channel_class = _Channel

    def serve_forever(self) -> None:
        """Until Ctrl-C or `shutdown`."""
        usual = sys.getswitchinterval()
        sys.setswitchinterval(_SECONDS_A_TURN)
        try:
            while not self._stopped:
                wasyncore.loop(timeout=1, use_poll=True, map=self._channels, count=1)
        except KeyboardInterrupt:
            pass
        finally:
            sys.setswitchinterval(usual)
            self._server.task_dispatcher.shutdown()
            wasyncore.close_all(self._channels)

    def shutdown(self) -> None:
        """From another thread, once the requests under way are answered."""
        self._server.task_dispatcher.shutdown()
        self._server.trigger.pull_trigger(lambda: setattr(self, "_stopped", True))
