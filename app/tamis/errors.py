"""Errors whose message is written for the user: it names the cause and a remedy."""


class TamisError(Exception):
    """Pages, the API, jobs and the command line all show this message as it is."""

    status = 422


class NotSignedIn(TamisError):
    status = 401


class Forbidden(TamisError):
    status = 403


class NotFound(TamisError):
    status = 404


class Conflict(TamisError):
    status = 409


class TooLarge(TamisError):
    status = 413


class Throttled(TamisError):
    status = 429


class Unavailable(TamisError):
    status = 503


class LostFeatures(TamisError):
    """A feature file was damaged or removed while in use. A job begins again without it."""
