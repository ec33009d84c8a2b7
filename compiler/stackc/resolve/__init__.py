"""From a target to the one frozen `Stack`."""
