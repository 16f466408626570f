"""Running circdem as one account, with the settings that lead it to the tests' own services."""

import os
import pwd
import shutil
import subprocess
import sys
import sysconfig
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from signal import SIGKILL

import pytest

from tests.support.shared import REPOSITORY

CLUSTER_TOOLS = REPOSITORY / ".venv" / "cluster-tools"
SEARCH_PATH = f"{os.environ['PATH']}:/usr/sbin:{CLUSTER_TOOLS / 'bin'}"
CIRCDEM = ("-P", "-c", "from circdem.cli import main; main()")


def unavailable(reason):
    if os.environ.get("CI") == "true":
        pytest.fail(reason)
    pytest.skip(reason)


def program(name):
    return shutil.which(name, path=SEARCH_PATH) or unavailable(
        f"needs {name}; run scripts/setup-cluster-tools.sh"
    )


@dataclass(frozen=True)
class Account:
    python: str
    environment: dict
    workplace: Path
    identity: dict = field(default_factory=dict)

    def using(self, **variables):
        return replace(self, environment=self.environment | {k: str(v) for k, v in variables.items()})

    def folder(self, name):
        path = self.workplace / name
        path.mkdir()
        if self.identity:
            os.chown(path, self.identity["user"], self.identity["group"])
        return path

    @contextmanager
    def started(self, *command):
        """In a process group of its own, as under a shell."""
        with subprocess.Popen(
            list(map(str, command)),
            cwd=self.workplace,
            env=self.environment,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
            start_new_session=True,
            **self.identity,
        ) as process:
            try:
                yield process
            finally:
                if process.poll() is None:
                    with suppress(ProcessLookupError):
                        os.killpg(process.pid, SIGKILL)

    def run(self, *command):
        with self.started(*command) as process:
            return finished(process)

    def output(self, *command):
        done = self.run(*command)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    def circdem(self, *arguments):
        return self.python, *CIRCDEM, *arguments

    def may_read(self, path):
        return self.run("test", "-r", path).returncode == 0


def finished(process):
    stdout, stderr = process.communicate(timeout=900)
    return subprocess.CompletedProcess(process.args, process.returncode, stdout, stderr)


def ordinary_account(site, settings):
    """The caller, or nobody in place of root; with a home and a Python of its own inside `site`."""
    entry = pwd.getpwnam("nobody") if os.geteuid() == 0 else pwd.getpwuid(os.geteuid())
    identity = {"user": entry.pw_uid, "group": entry.pw_gid, "extra_groups": []} if os.geteuid() == 0 else {}
    account = Account("", {"PATH": "/usr/bin:/bin", "LANG": "C.UTF-8"} | settings, site, identity)

    def within_reach(folder, name):
        """The checkout may lie in root's home, whose permissions are not ours to change."""
        return folder if account.may_read(folder) else _mirror(folder, site / name)

    apptainer = Path(program("apptainer")).resolve()
    programs = within_reach(apptainer.parents[1], "apptainer") / apptainer.parent.name
    packages = within_reach(Path(sysconfig.get_path("platlib")), "packages")
    for name in ("circdem", "containers", "tasks", "dem_images", "configs"):
        shutil.copytree(REPOSITORY / name, site / "source" / name)

    own = Path(sys.executable).resolve()
    python = own if account.may_read(own) else "/usr/bin/python3"
    subprocess.run([python, "-m", "venv", "--without-pip", site / "venv"], check=True)
    version = f"python{sysconfig.get_python_version()}"
    if not (own_packages := site / "venv" / "lib" / version / "site-packages").is_dir():
        unavailable(f"needs a {version} that an ordinary user may run")
    (own_packages / "circdem.pth").write_text(f"{site / 'source'}\n{packages}\n")

    return replace(account, python=str(site / "venv/bin/python"), workplace=account.folder("work")).using(
        HOME=account.folder("user-home"),
        CIRCDEM_CACHE=account.folder("the user's cache, 100% $(own)"),
        PATH=f"{programs}:/usr/bin:/bin",
    )


def _mirror(folder, destination):
    def link_or_copy(source, target):
        try:
            os.link(source, target)
        except OSError:
            shutil.copy2(source, target)

    return shutil.copytree(folder, destination, symlinks=True, copy_function=link_or_copy)
