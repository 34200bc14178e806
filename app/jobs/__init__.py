"""Work that the server does in the background: ingesting uploads, and refitting after new labels."""
