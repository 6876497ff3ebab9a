"""The user's data: how it is read, and how it is prepared for a method."""
