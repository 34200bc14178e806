"""Experts score classes. Each is a subclass of ``base.Expert``, registered in ``retrieval.registry``."""
