"""A private Podman service and a private one-node Slurm, each inside a folder of its own."""

import os
import socket
import subprocess
from contextlib import ExitStack, contextmanager

from tests.containers.accounts import SEARCH_PATH, program, unavailable
from tests.support.commands import wait_until

# For hosts that are themselves containers, with low limits and neither systemd nor cgroups v2.
CONTAINERS_CONF = """
[containers]
default_ulimits = ["nofile=4096:4096", "nproc=4096:4096"]
[engine]
runtime = "runc"
cgroup_manager = "cgroupfs"
events_logger = "file"
"""

SLURM_CONF = """
ClusterName=test
SlurmctldHost=localhost(127.0.0.1)
SlurmctldPort={controller_port}
SlurmdPort={node_port}
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
SlurmUser=root
AuthInfo=socket={folder}/munge.sock
StateSaveLocation={folder}/state
SlurmdSpoolDir={folder}/spool
SlurmctldPidFile={folder}/slurmctld.pid
SlurmdPidFile={folder}/slurmd.pid
MailProg=/bin/true
ProctrackType=proctrack/linuxproc
SelectType=select/cons_tres
SelectTypeParameters=CR_Core_Memory
SchedulerParameters=batch_sched_delay=0,sched_interval=1
SlurmdParameters=config_overrides
MaxArraySize=7
NodeName=localhost NodeAddr=127.0.0.1 CPUs=2 RealMemory=16000
PartitionName=main Nodes=ALL Default=YES State=UP
"""


@contextmanager
def _daemon(command, log, environment, is_ready):
    with log.open("w") as output:
        process = subprocess.Popen(
            command,
            env=environment,
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            start_new_session=True,
        )

    def has_started():
        assert process.poll() is None, log.read_text()
        return is_ready()

    try:
        wait_until(has_started, f"{log.stem} answers", seconds=120)
        yield
    finally:
        process.terminate()
        try:
            process.wait(30)
        except subprocess.TimeoutExpired:
            process.kill()
            process.wait()


@contextmanager
def podman_service(folder):
    """Yields the address of its socket."""
    (folder / "containers.conf").write_text(CONTAINERS_CONF)
    address = f"unix://{folder}/podman.sock"
    places = [f"--{name}={folder / name}" for name in ("root", "runroot", "tmpdir")]
    # Otherwise a mount would outlive the service.
    storage = ["--storage-driver=overlay", "--storage-opt=overlay.skip_mount_home=true"]
    command = [program("podman"), *places, *storage, "system", "service", "--time=0", address]
    environment = os.environ | {"CONTAINERS_CONF": str(folder / "containers.conf"), "PATH": SEARCH_PATH}
    environment.pop("CONTAINER_HOST", None)
    with _daemon(command, folder / "podman.log", environment, (folder / "podman.sock").exists):
        yield address


@contextmanager
def slurm_cluster(folder):
    """Yields the path of its configuration."""
    if os.geteuid() != 0:
        unavailable("needs root, to start Slurm")
    with socket.create_server(("127.0.0.1", 0)) as one, socket.create_server(("127.0.0.1", 0)) as other:
        ports = {"controller_port": one.getsockname()[1], "node_port": other.getsockname()[1]}
    configuration = folder / "slurm.conf"
    configuration.write_text(SLURM_CONF.format(folder=folder, **ports))
    (folder / "state").mkdir()
    (folder / "spool").mkdir()
    environment = {"PATH": SEARCH_PATH, "SLURM_CONF": str(configuration)}

    def ask(name, *arguments):
        command = [program(name), *arguments]
        return subprocess.run(command, env=environment, capture_output=True, text=True).stdout.strip()

    def on_loopback(name):
        """Slurm listens on the address of its host's name, so it gets a name of its own."""
        script = 'hostname localhost && exec "$0" -D'
        return ["unshare", "--uts", "sh", "-c", script, program(name)]

    ask("mungekey", "--create", f"--keyfile={folder}/munge.key")
    files = {"key-file": "key", "socket": "sock", "pid-file": "pid", "seed-file": "seed"}
    munged = [program("munged"), "--foreground", "--force"]
    munged += [f"--{option}={folder}/munge.{suffix}" for option, suffix in files.items()]
    with ExitStack() as running:
        for name, command, is_ready in (
            ("munged", munged, (folder / "munge.sock").exists),
            ("slurmctld", on_loopback("slurmctld"), lambda: "UP" in ask("scontrol", "ping")),
            ("slurmd", on_loopback("slurmd"), lambda: ask("sinfo", "--noheader", "--format=%T") == "idle"),
        ):
            running.enter_context(_daemon(command, folder / f"{name}.log", environment, is_ready))
        try:
            yield configuration
        finally:
            ask("scancel", "--partition=main")
            wait_until(lambda: not ask("squeue", "--noheader"), "the queue is empty", seconds=60)
