"""Stored files: checkpoints, and the JSON and safetensors that every format is made of."""
