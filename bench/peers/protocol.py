"""The Python end of the peer protocol, which src/harness/peer.ts describes."""

import json
import os
import sys
import traceback


class Absent(Exception):
    """The peer cannot run on this machine."""


def _argument(word):
    try:
        return json.loads(word)
    except ValueError:
        return word


def serve(make_peer):
    """Answers requests with the methods of `make_peer(*sys.argv[1:])` until standard input ends.

    That object's `description` names the library and its version. If making it raises ImportError or
    Absent, the peer is listed as absent. Arguments that look like numbers arrive as numbers.
    """
    # Whatever a library prints must stay out of the replies.
    replies = os.fdopen(os.dup(sys.stdout.fileno()), "w")
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())

    def reply(**message):
        print(json.dumps(message), file=replies, flush=True)

    try:
        peer = make_peer(*sys.argv[1:])
    except (ImportError, Absent) as error:
        reply(absent=str(error))
        return
    reply(result=peer.description)

    for line in sys.stdin:
        method, *words = line.split()
        try:
            reply(result=getattr(peer, method)(*map(_argument, words)))
        except Exception:  # noqa: BLE001 - the caller gets it
            reply(error=traceback.format_exc(limit=-2))
