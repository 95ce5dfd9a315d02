"""What travels on a link: frames, messages, faults, settings and the calibration."""
