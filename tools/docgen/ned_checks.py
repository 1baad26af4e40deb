"""What a NED type must say about itself before it gets a place in the reference."""

import re

from rekeysim._config.ned_syntax import Declaration, NedType, Property

#: The NED properties that declare a result.
RESULT_KINDS = {"scalar": "scalar", "metric": "scalar", "statistic": "vector"}


def is_fixed(ned: NedType, declaration: Declaration) -> bool:
    return any(each.target == declaration.name and not each.is_default for each in ned.assignments)


def results(ned: NedType) -> list[Property]:
    """The scalars, and then the vectors."""
    return [each for kind in RESULT_KINDS for each in ned.properties if each.name == kind]


def says_nothing(comment: str, name: str) -> bool:
    """Whether a comment is missing, a placeholder, or the name over again."""
    words = re.findall(r"[a-z0-9]+", comment.lower())
    told = "".join(word for word in words if word not in ("a", "an", "the"))
    return told in ("", name.lower()) or bool({"todo", "tbd", "fixme", "xxx"} & set(words))


def require_described(ned: NedType) -> None:
    if says_nothing(ned.comment, ned.name):
        raise ned.origin.error(f"{ned.name} has no description", "Say what it is in a // comment above it.")
    for each in ned.declarations:
        if says_nothing(each.comment, each.name) and not is_fixed(ned, each):
            raise each.origin.error(
                f"{each.name} has no description", "Say what it means in a // comment beside or above it."
            )
    for result in results(ned):
        if not result.first("title"):
            raise ned.origin.error(f"@{result.name}[{result.index}] has no title", 'Add title="...".')
