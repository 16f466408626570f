import signal

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")

# In the background or under nohup, the commands that tests interrupt would inherit ignored signals.
signal.signal(signal.SIGINT, signal.default_int_handler)
if signal.getsignal(signal.SIGHUP) == signal.SIG_IGN:
    # Unlike an ignored signal, one with a handler is back at its default in a command.
    signal.signal(signal.SIGHUP, lambda *_signal: None)


@pytest.fixture(scope="session")
def runtime():
    from containers import find_launcher

    return find_launcher()
