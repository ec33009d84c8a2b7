"""rccl-tests."""
