"""Who owns an output folder. We replace only what we wrote, for the same game."""
