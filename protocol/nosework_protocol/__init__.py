"""Integer code that the board and the host both run."""
