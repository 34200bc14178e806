"""The parts of ``app.client``: what the service answers, and how it is called."""
