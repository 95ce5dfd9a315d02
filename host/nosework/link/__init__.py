"""Frames to and from robots, over any python-can interface or pyserial port."""
