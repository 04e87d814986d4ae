"""A package, so that its train.py and that of examples/models can be checked together."""
