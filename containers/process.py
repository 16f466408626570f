"""A subprocess that ends with its caller."""

import os
import signal
import subprocess
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO

EXIT_SECONDS = 5


@contextmanager
def run_attached(
    command: Sequence[str], folder: Path, environment: Mapping[str, str]
) -> Iterator[Iterator[bytes]]:
    """Start a command that exits when its standard input closes, and give what it prints.

    That input closes when the block is left, and when this process dies in any way.
    """
    with subprocess.Popen(
        command,
        cwd=folder,
        env=environment,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        bufsize=0,
        # Ctrl-C must not reach a method, whose death would look like its own failure.
        start_new_session=True,
    ) as process:
        assert process.stdin and process.stdout
        try:
            yield _printed(process.stdout)
        finally:
            process.stdin.close()
            try:
                process.wait(EXIT_SECONDS)
            except subprocess.TimeoutExpired:
                os.killpg(process.pid, signal.SIGKILL)


def _printed(output: IO[bytes]) -> Iterator[bytes]:
    with suppress(OSError, ValueError):
        while chunk := output.read(4096):
            yield chunk
