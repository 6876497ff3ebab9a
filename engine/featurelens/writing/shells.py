"""Commands and options, spelled so that they can be pasted into the user's shell."""

import os
import re
import shlex
from collections.abc import Callable, Sequence

from featurelens.base.settings import Settings

_PLAIN_ON_WINDOWS = re.compile(r"[\w\-=+.:/\\]+")


def flag(name: str) -> str:
    return "--" + name.replace("_", "-")


def flags(settings: Settings) -> list[str]:
    """With an equals sign, a value that begins with a dash is not taken for another option."""
    declared = settings.settings()
    return [
        flag(name) if value is True else f"{flag(name)}={declared[name].format(value)}"
        for name, value in settings.changed().items()
    ]


def for_cmd(words: Sequence[str]) -> str:
    """Inside double quotes, cmd.exe leaves everything alone but %NAME%."""
    could_expand = sum(word.count("%") for word in words) > 1

    def quoted(text: str) -> str:
        # The program's own parser takes a backslash before a quote for an escape, and two quotes for one.
        return '"' + re.sub(r'(\\+)(?="|\Z)', r"\1\1", text).replace('"', '""') + '"'

    def spelled(word: str) -> str:
        if _PLAIN_ON_WINDOWS.fullmatch(word):
            return word
        if not could_expand or "%" not in word:
            return quoted(word)
        # With the percent signs outside the quotes, what stands between two of them is no variable's name.
        return "%".join(part and quoted(part) for part in word.split("%"))

    return " ".join(map(spelled, words))


def for_powershell(words: Sequence[str]) -> str:
    """Double quotes, so that most lines suit cmd.exe too. Before PowerShell 7.3, a quote within a word is lost."""
    return " ".join(
        word if _PLAIN_ON_WINDOWS.fullmatch(word) else '"' + re.sub('([`$"“”„])', r"`\1", word) + '"' for word in words
    )


WINDOWS_SHELLS: dict[str, Callable[[Sequence[str]], str]] = {"PowerShell": for_powershell, "Command Prompt": for_cmd}
SHELLS = WINDOWS_SHELLS if os.name == "nt" else {"sh": shlex.join}


def lines_by_shell(words: Sequence[str]) -> dict[str, str]:
    """The line for each of this system's shells; or, where they all agree, one line under an empty name."""
    lines = {shell: spell(words) for shell, spell in SHELLS.items()}
    return lines if len(set(lines.values())) > 1 else {"": lines.popitem()[1]}


def pasteable(words: Sequence[str]) -> str:
    """One line, or a named line for each shell."""
    return "\n".join(f"in {shell}: {line}" if shell else line for shell, line in lines_by_shell(words).items())
