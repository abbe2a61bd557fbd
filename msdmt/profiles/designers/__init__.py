"""The designers' file: its settings, its template, and the output folder that holds it."""
