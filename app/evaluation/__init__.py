"""Measuring retrieval quality. ``dataset``, ``protocol`` and ``scoring`` know nothing of HTTP; ``runner`` adds it."""
