"""The product: store, indexer, jobs, HTTP API, command line and client."""
