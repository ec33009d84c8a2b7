"""CUDA's packages."""
