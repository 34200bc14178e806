"""From files as users have them to mono samples at the analysis rate."""
