"""The real matrices that a run starts from."""

import hashlib
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from urllib.parse import urlsplit

import numpy as np
import pandas as pd

from circdem.commands.configuration import Download, SourceSettings
from circdem.core.errors import InputError
from circdem.core.keys import file_hash, key_of
from circdem.core.locations import cache_folder
from circdem.core.study import Study
from circdem.inputs import input_files, read_study


def study_key(study: Study) -> str:
    """A fingerprint of what was read, so that saving a file another way reruns nothing."""
    counts = hashlib.sha256(np.ascontiguousarray(study.counts.to_numpy(), dtype="<i8").data).hexdigest()
    used = study.samples.filter(regex=r"^(condition|library_size|subject|covariate_\d+)$")
    return key_of(counts, study.counts.index.tolist(), used.to_csv(lineterminator="\n"), study.group_names)


@dataclass(frozen=True, eq=False)
class Source:
    name: str
    study: Study
    file_hashes: dict[str, str] = field(default_factory=dict)

    @cached_property
    def key(self) -> str:
        return study_key(self.study)


def hash_files(paths: list[Path]) -> dict[str, str]:
    """SHA-256 by file name, with as much of the path as it takes to tell the files apart."""
    distinct = list(dict.fromkeys(path.absolute() for path in paths))
    depth = 1
    while len({path.parts[-depth:] for path in distinct}) < len(distinct):
        depth += 1
    return {"/".join(path.parts[-depth:]): file_hash(path) for path in distinct}


def fetch(download: Download) -> Path:
    """The file from the cache, where users may also put it by hand; otherwise from its address."""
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


def load_source(settings: SourceSettings) -> Source:
    counts, sheet = (
        fetch(file) if isinstance(file, Download) else file for file in (settings.counts, settings.samples)
    )
    listed = [(sample, group) for group, members in (settings.groups or {}).items() for sample in members]
    samples = sheet or pd.DataFrame(listed, columns=["sample_id", "condition"])
    study = read_study(
        counts, samples, reference=settings.reference, compare=settings.compare, file_format=settings.format
    )
    return Source(settings.name, study, hash_files(input_files(counts, samples)))
