"""The command line: parse, call, show. Heavy imports wait until a command needs them."""

import gc
import os
import signal
import sys

INTERRUPTED = 130  # the exit status after Ctrl-C


def main() -> None:
    # There is nothing to save yet, and a library that is being imported may turn KeyboardInterrupt
    # into another error. A background job ignores Ctrl-C, and goes on doing so.
    usual = signal.getsignal(signal.SIGINT)
    if usual is signal.default_int_handler:
        signal.signal(signal.SIGINT, lambda *_: os._exit(INTERRUPTED))
    gc.disable()  # importing makes no garbage, but sets off many searches for it
    from inkdigit.cli.commands import run

    gc.freeze()
    gc.enable()
    try:
        signal.signal(signal.SIGINT, usual)
        run()
    except KeyboardInterrupt:
        sys.exit(INTERRUPTED)
