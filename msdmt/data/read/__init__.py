"""Files as studios export them, read into typed columns. `msdmt.data.reading` is the way in."""
