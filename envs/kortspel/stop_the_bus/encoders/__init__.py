"""The built-in encoders of Stop the Bus."""
