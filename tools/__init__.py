"""Scripts for developers. Run each from the top of the checkout, with `python -m`."""
