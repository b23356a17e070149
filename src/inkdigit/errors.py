"""The errors that a user can act on. The command line shows them without a traceback."""


class InkdigitError(ValueError):
    """Bad input or a bad setting. The message names the cause and, where it can, the cure."""


class DivergedError(InkdigitError):
    """Training blew up, so the network's weights are of no use."""


def require(condition: object, message: str) -> None:
    if not condition:
        raise InkdigitError(message)
