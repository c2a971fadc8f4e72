"""The encoding that the settings name, and what to say when it does not fit."""

import codecs

from toolkit.core.errors import InputError
from toolkit.io.spelling import setting

# Windows' own code pages, which hold more than latin-1, big5 and gb2312 do.
_USUAL = {
    "cp1252": "Western Windows",
    "cp950": "Traditional Chinese",
    "gb18030": "Simplified Chinese",
    "cp932": "Japanese",
    "utf-16": "Excel's Unicode text",
}


def codec_name(encoding: str | None) -> str:
    try:
        return codecs.lookup(encoding or "utf-8").name
    except LookupError:
        raise InputError(f'{encoding!r} is not a known encoding. Try "cp1252", "utf-16" or "cp950".') from None


def wrong_encoding(file: str, encoding: str | None, error: Exception, save_as: str) -> InputError:
    first, *others = (name for name in _USUAL if name != codec_name(encoding))
    return InputError(
        f"{file} is not {encoding or 'UTF-8'} text ({error}). Save it as {save_as}, or name its encoding, such as "
        f"{setting('encoding', first)} ({_USUAL[first]}), or else "
        f"{', '.join(f'{name} ({_USUAL[name]})' for name in others)}."
    )
