"""Routes over a floor plan, and how to follow them."""
