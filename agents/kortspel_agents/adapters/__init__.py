"""Users' own objects, functions and models as agents. Whatever they answer is checked."""
