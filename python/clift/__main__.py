"""python -m clift runs the command, even where its folder is not on the PATH."""

import os
import signal
import sys

from ._command import find_command

if __name__ == "__main__":
    for ignored in (signal.SIGPIPE, signal.SIGXFSZ):  # by Python, which the command would inherit
        signal.signal(ignored, signal.SIG_DFL)
    try:
        os.execv(find_command(), ["clift", *sys.argv[1:]])
    except OSError as error:
        sys.exit(f"clift: error: {error}")
