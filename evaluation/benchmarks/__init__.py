"""Support modules of the benchmark scripts in the parent directory."""
