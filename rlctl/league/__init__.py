"""Rated play between two seats: the ledger of games, ratings, and tournaments."""
