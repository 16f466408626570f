"""Building images through the Docker API."""

import io
import shutil
import subprocess
import sys
import tarfile
import tempfile
from collections import deque
from pathlib import Path

import docker
from docker.errors import APIError, ImageNotFound

from circdem.errors import MachineryError
from circdem.methods.recipes import Recipe
from containers.launcher import Progress, machine_name

IMAGE_PYTHON = "3.11"


def debian_reference(release: str) -> str:
    return f"circdem/debian:{release}"


def provide_debian(client: docker.DockerClient, release: str, progress: Progress) -> None:
    """Pull bare Debian where a registry answers; otherwise bootstrap it from Debian's archive."""
    repository, tag = debian_reference(release).split(":")
    try:
        client.images.get(debian_reference(release))
        return
    except ImageNotFound:
        progress(f"pulling Debian {release}")
    try:
        client.images.pull("debian", f"{release}-slim").tag(repository, tag)
        return
    except APIError as refusal:
        if not shutil.which("mmdebstrap"):
            raise MachineryError(
                f"Cannot pull Debian {release} ({refusal.explanation}). Install mmdebstrap to make it "
                "without a registry, or bring ready images with 'circdem images import'."
            ) from refusal
    progress(f"no registry answers; bootstrapping Debian {release}")
    with tempfile.TemporaryDirectory() as folder:
        archive = Path(folder, "debian.tar")
        _run(
            ["mmdebstrap", "--quiet", "--variant=minbase", release, str(archive)],
            f"bootstrap Debian {release}",
        )
        client.api.import_image_from_file(str(archive), repository=repository, tag=tag)


def build(client: docker.DockerClient, recipe: Recipe, progress: Progress, network: str) -> None:
    """Build a recipe on its parent, which must be present, and tag the image."""
    base = recipe.parent.reference if recipe.parent else debian_reference(recipe.debian)
    recent: deque[str] = deque(maxlen=200)
    with tempfile.TemporaryFile() as context:
        with tarfile.open(fileobj=context, mode="w") as archive:
            for name, content in recipe.files.items():
                _add(archive, name, content)
            if "requirements.txt" in recipe.files:
                progress(f"{recipe.name}: downloading Python packages")
                _add_wheels(archive, recipe, client.version()["Arch"])
        context.seek(0)
        events = client.api.build(
            fileobj=context,
            custom_context=True,
            tag=recipe.reference,
            buildargs={"BASE": base},
            network_mode=network,
            forcerm=True,
            decode=True,
        )
        for event in events:
            if "error" in event:
                output = "\n".join([*recent, event["error"].strip()])
                raise MachineryError(f"Cannot build the image for {recipe.name}:\n{output}")
            text = event.get("stream", "").replace("\x1b[91m", "").replace("\x1b[0m", "")
            for line in filter(str.strip, text.splitlines()):
                if line.lower().startswith("step "):
                    recent.clear()
                recent.append(line)
                progress(f"{recipe.name}: {line.strip()}")


def _add(archive: tarfile.TarFile, name: str, content: bytes) -> None:
    entry = tarfile.TarInfo(name)
    entry.size, entry.mode = len(content), 0o755
    archive.addfile(entry, io.BytesIO(content))


def _add_wheels(archive: tarfile.TarFile, recipe: Recipe, architecture: str) -> None:
    """Add the recipe's wheels. They are downloaded on the host, where the user's pip settings apply."""
    machine = machine_name(architecture)
    platforms = [f"--platform=manylinux{tag}_{machine}" for tag in ("2014", "_2_24", "_2_27", "_2_28")]
    with tempfile.TemporaryDirectory() as folder:
        requirements = Path(folder, "requirements.txt")
        requirements.write_bytes(recipe.files["requirements.txt"])
        download = [sys.executable, "-m", "pip", "download", "-qq", "--no-deps", "--only-binary=:all:"]
        target = [f"--python-version={IMAGE_PYTHON}", *platforms, f"--dest={folder}"]
        _run([*download, *target, "-r", str(requirements)], f"download the Python packages of {recipe.name}")
        for wheel in sorted(Path(folder).glob("*.whl")):
            _add(archive, f"wheels/{wheel.name}", wheel.read_bytes())


def _run(command: list[str], purpose: str) -> None:
    finished = subprocess.run(command, capture_output=True, text=True, stdin=subprocess.DEVNULL)
    if finished.returncode:
        raise MachineryError(f"Cannot {purpose}:\n{finished.stderr.strip()[-2000:]}")
