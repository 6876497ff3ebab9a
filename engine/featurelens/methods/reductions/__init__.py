"""Methods that map rows to a few new axes, without the labels."""
