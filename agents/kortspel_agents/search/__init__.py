"""The search that gives action values: deal the hidden cards by belief, and play actions out."""
