"""How well a model does on labelled recordings, through the serving path."""
