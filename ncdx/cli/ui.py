"""ncdx ui"""

import os
import socket
import sys
from collections.abc import Sequence

from ncdx.errors import NcdxError
from ncdx.sweep.tracking import UI_PORT, Tracker, environment, ui_command

from .arguments import Parser, positive


def main(arguments: Sequence[str]) -> None:
    parser = Parser("ui", "[--port PORT]", "It listens on 127.0.0.1 only; Ctrl-C stops it.")
    parser.add_argument("--port", type=positive, default=UI_PORT, help=f"by default, {UI_PORT}")
    port = parser.parse_args(arguments).port
    tracker = Tracker()
    latest = tracker.latest()
    if tracker.uri.startswith("http"):
        print(f"The runs are on a server with a UI of its own: {tracker.link(latest)}")
        return
    try:
        socket.create_server(("127.0.0.1", port)).close()
    except (OSError, OverflowError) as error:
        raise NcdxError(
            f"cannot listen on port {port} ({error}): choose another with --port"
        ) from None
    print(f"In a few seconds, open {tracker.link(latest, port)}", flush=True)
    os.execve(sys.executable, ui_command(port), environment())
