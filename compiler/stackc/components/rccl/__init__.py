"""RCCL."""
