"""Whatever shows scenes. Nothing here knows any game."""
