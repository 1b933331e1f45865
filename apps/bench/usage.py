"""What one command costs."""

import os
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path


@dataclass
class Usage:
    output: str
    seconds: float  # Of processor time.
    megabytes: float  # At the peak. Linux never reports less than the caller's own.


def call(*command: str | Path, status: int = 0) -> Usage:
    """Ends the benchmark with the command's messages if it has another exit status."""
    with tempfile.TemporaryFile("w+") as output, tempfile.TemporaryFile("w+") as messages:
        process = subprocess.Popen(command, stdout=output, stderr=messages)
        _, ending, used = os.wait4(process.pid, 0)
        output.seek(0)
        messages.seek(0)
        if os.waitstatus_to_exitcode(ending) != status:
            sys.exit(f"{' '.join(map(str, command))} failed:\n{messages.read()}")
        return Usage(output.read(), used.ru_utime + used.ru_stime, used.ru_maxrss * 1024 / 1e6)
