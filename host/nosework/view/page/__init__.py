"""The page that shows a run: live, replayed, or saved as a report."""
