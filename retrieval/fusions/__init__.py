"""Fusions make one score of the channels. Each is a ``base.Fusion``, registered in ``retrieval.registry``."""
