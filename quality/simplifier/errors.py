class Refused(ValueError):
    """The input cannot be analysed. The message names the cause and the next step."""


class TooManyVariables(Refused):
    pass
