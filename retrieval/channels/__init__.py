"""Channels score windows against a query. Each is a ``base.Channel``, registered in ``retrieval.registry``."""
