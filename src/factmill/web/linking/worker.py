"""A linking process. It ends itself when a request takes too long."""

import faulthandler
import os
import pickle
import sys
from contextlib import suppress

from fastapi import HTTPException

from factmill.linking.linker import Linker
from factmill.model.errors import FactmillError


def main() -> None:
    linker = None
    with open(os.devnull, "w") as nowhere, suppress(EOFError):
        while True:
            task, seconds = pickle.load(sys.stdin.buffer)
            try:
                if linker is None or linker.kb.fingerprint != task.kb.fingerprint:
                    linker = Linker(task.kb)
                    linker.link("Loading the word lists does not count against the time of a request.")
                faulthandler.dump_traceback_later(seconds, exit=True, file=nowhere)
                outcome = task.function(linker, *task.arguments, **task.keywords)
            except (FactmillError, HTTPException) as error:
                outcome = error
            faulthandler.cancel_dump_traceback_later()
            sys.stdout.buffer.write(pickle.dumps(outcome))
            sys.stdout.buffer.flush()


if __name__ == "__main__":
    main()
