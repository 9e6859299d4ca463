"""Building the PeerSum dataset from dumps, and reading a built one."""
