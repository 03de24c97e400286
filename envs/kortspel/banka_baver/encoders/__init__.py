"""The built-in encoders of Banka bäver."""
