"""One file per method. The file's name is the method's id and its folder is its family."""
