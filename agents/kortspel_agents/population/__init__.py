"""The opponents that suites are made of. A game's own are in the module of its name.

Published scores depend on every move of theirs, so none may ever change.
"""
