"""Simulated air, noses and motion, shared by evolution and by the rigs."""
