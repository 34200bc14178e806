"""Features describe one window. Each is a subclass of ``base.Feature``, registered in ``retrieval.registry``."""
