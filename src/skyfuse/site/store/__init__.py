"""The store: a folder with an SQLite file of events, and their snapshots and clips."""
