"""One module for each subcommand, with a `command` function that imports heavy things late."""
