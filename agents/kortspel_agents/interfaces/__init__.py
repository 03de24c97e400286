"""Environments of one seat, in which the opponents move inside the step."""
