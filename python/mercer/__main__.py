"""The `mercer` command, which `python -m mercer` also runs."""

import os
import shutil
import signal
import sys
import sysconfig

from mercer import _core


def _script() -> str:
    """The path by which the command was started: the installed script, or a link to it such as `svm-train`."""
    if os.path.basename(sys.argv[0]).startswith(("mercer", "svm-")):
        return os.path.abspath(shutil.which(sys.argv[0]) or sys.argv[0])
    return shutil.which("mercer", path=sysconfig.get_path("scripts")) or "mercer"


def main() -> int:
    """Run the command on this process's arguments, and return its exit code."""
    # The command has a Ctrl-C handler of its own, which Python's would get in the way of.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    return _core.command([_script(), *sys.argv[1:]])


if __name__ == "__main__":
    sys.exit(main())
