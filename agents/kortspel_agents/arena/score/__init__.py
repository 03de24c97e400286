"""The score: a method's one number on a fixed suite. Start at `score`, in scoring.py."""
