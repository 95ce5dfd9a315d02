"""What a map looks like, worked out once for the figure and the live page."""
