"""ncdx ui"""

import os
import socket
import sys
from collections.abc import Sequence

from ncdx.errors import NcdxError
from ncdx.sweep.tracking.location import (
    UI_PORT,
    environment,
    is_server,
    list_link,
    store_uri,
    ui_command,
)
from ncdx.sweep.tracking.store import Store

from .arguments import Parser, positive


def main(arguments: Sequence[str]) -> None:
    parser = Parser("ui", "[--port PORT]", "It listens on 127.0.0.1 only; Ctrl-C stops it.")
    parser.add_argument("--port", type=positive, default=UI_PORT, help=f"by default, {UI_PORT}")
    port = parser.parse_args(arguments).port
    uri = store_uri()
    store = Store(uri)
    newest = store.latest()
    experiment = newest.info.experiment_id if newest else None
    link = list_link(uri, experiment, bool(experiment and store.saved_view(experiment)), port)
    if is_server(uri):
        print(f"The runs are on a server with a UI of its own: {link}")
        return
    try:
        socket.create_server(("127.0.0.1", port)).close()
    except (OSError, OverflowError) as error:
        raise NcdxError(
            f"cannot listen on port {port} ({error}): choose another with --port"
        ) from None
    print(f"In a few seconds, open {link}", flush=True)
    os.execve(sys.executable, ui_command(port), environment())
