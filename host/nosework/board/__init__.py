"""Setting a board up: finding, flashing, calibrating and loading it, and saying how it is."""
