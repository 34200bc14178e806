"""A whole library as one archive. ``docs/export.md`` describes the format."""
