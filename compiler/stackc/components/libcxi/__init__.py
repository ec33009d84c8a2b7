"""libcxi."""
