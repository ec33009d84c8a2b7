"""HPC-X."""
