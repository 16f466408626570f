"""Luigi tasks."""
