"""From timed readings and poses to samples. Results do not depend on how input is split up."""
