"""What every Python adapter may import."""


class NotApplicable(Exception):
    """Raised by an adapter whose method cannot be used on this input; not counted as a failure."""
