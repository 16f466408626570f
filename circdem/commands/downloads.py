"""Input files that a configuration gives by address and hash."""

from pathlib import Path
from urllib.parse import urlsplit

from circdem.commands.configuration import Download
from circdem.core.keys import file_hash
from circdem.core.locations import cache_folder
from circdem.errors import InputError


def fetch(download: Download) -> Path:
    """Return the file from the cache, where users may also put it by hand; otherwise from its address."""
    import pooch
    import requests

    folder, name = cache_folder() / "downloads", Path(urlsplit(download.url).path).name
    if (folder / name).is_file() and file_hash(folder / name) == download.sha256:
        return folder / name
    pooch.get_logger().setLevel("WARNING")
    try:
        return Path(pooch.retrieve(download.url, download.sha256, name, folder / download.sha256[:16]))
    except requests.RequestException as error:
        raise InputError(
            f"Cannot download {download.url}. To work offline, put {name} in {folder}."
        ) from error
    except ValueError as error:
        raise InputError(f"{download.url} does not have the SHA-256 that the configuration gives.") from error
