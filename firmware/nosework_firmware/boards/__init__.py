"""One file of pins for each board, and `wiring`, which makes devices from such a file."""
