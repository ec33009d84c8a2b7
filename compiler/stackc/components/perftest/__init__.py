"""perftest."""
