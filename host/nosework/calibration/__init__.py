"""Setting a robot up at the bench: checking it, calibrating it, and saying how it is."""
