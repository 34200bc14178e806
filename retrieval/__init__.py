"""The science: arrays in, arrays out. Nothing here knows of SQL, HTTP or settings."""
