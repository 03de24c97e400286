"""Tables for people to look at. Pillow is imported only when a picture is asked for."""
