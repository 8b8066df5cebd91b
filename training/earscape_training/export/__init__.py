"""A trained network in the forms that servers and phones run, each checked against it."""
