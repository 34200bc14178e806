"""Labellers give windows their class probabilities. Each is a ``base.Labeller``, registered in the registry."""
