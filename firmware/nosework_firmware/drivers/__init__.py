"""One driver for each device. A driver is handed its bus or pins, and never blocks."""
