"""The example adapter as the manual of release 0.1.0 printed it. `test_own_methods.py` runs it."""

import re

from tests.stored.folders import STORED
from tests.support.shared import REPOSITORY


def test_the_manual_still_prints_the_same_example_in_under_30_lines():
    page = (REPOSITORY / "docs/development/adding-a-method.md").read_text()
    printed = dict(re.findall(r"^`(my-tools/tweedie/\S+)`\n\n```\w+\n(.*?)```", page, flags=re.M | re.S))
    frozen = {path.relative_to(STORED).as_posix(): path.read_text() for path in STORED.glob("my-tools/*/*")}
    commands = (STORED / "my-tools.sh").read_text()
    assert len(frozen) == 4
    assert printed == frozen
    assert f"```sh\n{commands}```" in page
    assert sum(text.count("\n") for text in [*frozen.values(), commands]) < 30
