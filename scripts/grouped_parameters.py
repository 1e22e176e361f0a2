"""An extension of the manual's docstring reader, Griffe: names that share a description stay in one entry.

numpydoc writes `low, high` above one description, which Griffe would repeat under each name.
"""

from itertools import groupby
from typing import Any

import griffe


class GroupedParameters(griffe.Extension):
    def on_object(self, *, obj: griffe.Object, **_: Any) -> None:
        for section in obj.docstring.parsed if obj.docstring else []:
            if isinstance(section, griffe.DocstringSectionParameters):
                groups = (list(group) for _, group in groupby(section.value, key=lambda entry: entry.description))
                section.value = [joined(group) for group in groups]


def joined(entries: list[griffe.DocstringParameter]) -> griffe.DocstringParameter:
    if len(entries) == 1:
        return entries[0]
    return griffe.DocstringParameter(", ".join(entry.name for entry in entries), description=entries[0].description)
