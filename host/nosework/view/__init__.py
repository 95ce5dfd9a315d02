"""Everything that is drawn: a map's picture, the live page, and evolution's figures."""
