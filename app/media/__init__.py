"""Audio and pictures for people to hear and see. Everything here decodes, so the server calls it only in workers."""
