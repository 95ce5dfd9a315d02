"""What a robot is asked to do: state machines with no I/O, sleep or clock of their own."""
