"""Files carried inside the page, so that it works when it is sent alone."""

import base64
import gzip

import pandas as pd

from circdem.core.files import spreadsheet_safe


def packed(content: bytes) -> str:
    """Return `content` gzipped and in Base64, which ``unpacked`` of page.js reverses."""
    return base64.b64encode(gzip.compress(content, compresslevel=3, mtime=0)).decode("ascii")


def packed_csv(table: pd.DataFrame) -> str:
    """Return the packed bytes of the file that `write_csv` writes for `table`."""
    return packed(spreadsheet_safe(table).to_csv(index=False, lineterminator="\n").encode())
