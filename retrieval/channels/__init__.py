"""Channels score a library's windows against a query. Each is a ``base.Channel``, registered in ``retrieval.registry``."""
