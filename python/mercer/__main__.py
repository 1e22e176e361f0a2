"""The `mercer` command, which `python -m mercer` also runs."""

import signal
import sys

from mercer import _core


def main() -> int:
    """Run the command on this process's arguments, and return its exit code."""
    # The command has a Ctrl-C handler of its own, which Python's would get in the way of.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    return _core.command(["mercer", *sys.argv[1:]])


if __name__ == "__main__":
    sys.exit(main())
