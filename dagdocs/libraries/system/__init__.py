"""The environment and the file system. Reads see the repository alone, and writes do nothing."""
