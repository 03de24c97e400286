"""What each kind of report says, starting with its verdict."""
