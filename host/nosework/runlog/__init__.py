"""The run log: an MCAP file that can be read while it grows, and after any interruption."""
