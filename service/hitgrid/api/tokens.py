"""Tokens: JWTs that let their holders ask some queries of one world."""

from functools import lru_cache
from time import time

import jwt

from hitgrid.errors import InvalidInputError
from hitgrid.hosting.guests import Guest
from hitgrid.schema.claims import ALGORITHM, Claims

_TOKENS_KEPT = 4096


class Tokens:
    """Reads those that are signed with one secret."""

    def __init__(self, secret: str, seconds: float) -> None:
        """`seconds` is how long a request may work."""
        self._secret, self._seconds = secret, seconds
        # A page sends the same token with every move of the mouse.
        self._verified = lru_cache(_TOKENS_KEPT)(self._verify)

    def read(self, token: bytes) -> tuple[str, Guest]:
        """Its world and its holder's terms, or an `InvalidInputError` that says what is wrong."""
        claims, guest = self._verified(token)
        if claims.exp <= time():
            raise InvalidInputError("it has expired")
        return claims.world, guest

    def _verify(self, token: bytes) -> tuple[Claims, Guest]:
        try:
            # `iat` is only a remark, and the clock of whoever signs may be a little ahead.
            found = jwt.decode(
                token,
                self._secret,
                [ALGORITHM],
                {"verify_exp": False, "verify_iat": False, "verify_sub": False},
            )
        except jwt.InvalidAlgorithmError:
            raise InvalidInputError(f"it must be signed by {ALGORITHM}") from None
        except (jwt.PyJWTError, TypeError, OverflowError) as error:  # the last two, of an odd `nbf`
            raise InvalidInputError(ascii(str(error))[1:-1][:200]) from None
        claims = Claims.parse(found)
        terms = frozenset(claims.ops), claims.mask, claims.sub
        return claims, Guest("max_token_seconds", self._seconds, *terms)


def is_token(bearer: bytes) -> bool:
    """Whether it has a JWT's three parts."""
    return bearer.count(b".") == 2
