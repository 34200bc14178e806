"""A library's sounds in memory, as compact columns, for what looks at all of them at once."""

from app.roster.roster import Filter, Memory, Roster

__all__ = ["Filter", "Memory", "Roster"]
