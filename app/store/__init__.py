"""The SQL store. Functions take a connection, so that the caller decides what one transaction covers."""
