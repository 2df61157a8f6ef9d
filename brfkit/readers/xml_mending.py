"""Several tools put names into XML as they are, without escaping them."""

import re

_BARE_AMPERSAND = re.compile(rb"(<!\[CDATA\[.*?(?:]]>|\Z))|&(?!#?\w+;)", re.DOTALL)


def escape_ampersands(content: bytes) -> bytes:
    # The bytes of UTF-16, which has zeros among them, are not its characters.
    if b"&" not in content or b"\0" in content:
        return content
    return _BARE_AMPERSAND.sub(lambda found: found[1] or b"&amp;", content)
