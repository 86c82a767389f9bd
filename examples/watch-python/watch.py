"""Print every change to Garret's teams, once and in order, also across restarts of the server.

It prints RESET, an ADDED line for each existing team, SYNCED, and then the changes. RESET comes
again if it was away for longer than the server keeps history: a consumer that holds a copy of the
teams drops it there.
"""

import argparse
import os
import sys
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import cast

import grpc

from garret.common.v1.requests_pb2 import WatchRequest
from garret.management.v1.team_pb2 import TeamEvent

# Without pings, a dead connection looks like a quiet watch.
KEEPALIVE = [
    ("grpc.keepalive_time_ms", 30_000),
    ("grpc.keepalive_timeout_ms", 10_000),
    ("grpc.http2.max_pings_without_data", 0),
]


class Watcher:
    """Follows the teams over one channel."""

    def __init__(self, channel: grpc.Channel) -> None:
        self._watch_teams: Callable[[WatchRequest], Iterator[TeamEvent]] = channel.unary_stream(
            "/garret.management.v1.TeamService/WatchTeams",
            request_serializer=WatchRequest.SerializeToString,
            response_deserializer=TeamEvent.FromString,
        )
        self._version = ""  # where to resume; empty until all existing teams have arrived

    def follow(self) -> str:
        """Watch again and again. Return the first error that no retry can cure."""
        while True:
            try:
                self._watch()
            except grpc.RpcError as error:
                call = cast(grpc.Call, error)  # the error is also the call that failed
                cause = f"{call.code().name}: {call.details()}"
                match call.code():
                    case grpc.StatusCode.UNAVAILABLE:
                        print("trying again:", cause, file=sys.stderr)
                        time.sleep(1)
                    case grpc.StatusCode.OUT_OF_RANGE:
                        print("starting anew:", cause, file=sys.stderr)
                        self._version = ""
                    case _:
                        return cause

    def _watch(self) -> None:
        request = WatchRequest(resource_version=self._version)
        if not self._version:
            request.send_initial_events = True
            request.resource_version_match = "NotOlderThan"
        for index, event in enumerate(self._watch_teams(request)):
            if index == 0 and not self._version:
                print("RESET", flush=True)
            self._handle(event)

    def _handle(self, event: TeamEvent) -> None:
        meta = event.object.metadata
        synced = event.type == "BOOKMARK" and "k8s.io/initial-events-end" in meta.annotations
        if synced:
            print("SYNCED", flush=True)
        elif event.type != "BOOKMARK":
            print(event.type, meta.name, meta.resource_version, flush=True)
        # An existing team may be older than the history, so resuming starts at the bookmark.
        if synced or self._version:
            self._version = meta.resource_version


def main() -> str:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--address", default="127.0.0.1:8443", help="the server's host and port")
    parser.add_argument("--ca", default=".garret/ca.crt", help="the certificate of the server's CA")
    args = parser.parse_args()
    # Other users of the machine could read a token that was given as a flag.
    token = os.environ.get("GARRET_TOKEN")
    if not token:
        parser.error("set GARRET_TOKEN to a bearer token")

    credentials = grpc.composite_channel_credentials(
        grpc.ssl_channel_credentials(Path(args.ca).read_bytes()),
        grpc.access_token_call_credentials(token),
    )
    with grpc.secure_channel(args.address, credentials, KEEPALIVE) as channel:
        return Watcher(channel).follow()


if __name__ == "__main__":
    sys.exit(main())
