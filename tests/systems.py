"""What tests must do differently on Windows."""

import os
import shlex


def words_of(command):
    """A copied command's arguments, as the system's shell would pass them on. None of them may hold a quote."""
    lexer = shlex.shlex(command, posix=True)
    lexer.whitespace_split, lexer.commenters = True, ""
    if os.name == "nt":
        lexer.escape, lexer.quotes = "", '"'
    return list(lexer)


def link(path, target):
    """Windows lets only some users make a symbolic link, so there it is a hard one."""
    (path.hardlink_to if os.name == "nt" else path.symlink_to)(target)
