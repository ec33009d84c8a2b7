"""What compiles code when an image runs."""
