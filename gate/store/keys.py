"""The key that is kept outside the database, and all that is derived from it."""

import hmac
import secrets
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Self

from gate.files import replacing
from gate.store.errors import BadKeyError, DamagedError, StoreError
from gate.store.files import KEY_MODE

if TYPE_CHECKING:
    from cryptography.hazmat.primitives.ciphers.aead import AESGCM

_KEY_BYTES = 32
_NONCE_BYTES = 12
_DIGEST_BYTES = 16


class Key:
    def __init__(self, secret: bytes) -> None:
        self._secret = secret

    @classmethod
    def create(cls, path: Path) -> Self:
        secret = secrets.token_bytes(_KEY_BYTES)
        with replacing(path, KEY_MODE) as draft:
            draft.write_bytes(secret)
        return cls(secret)

    @classmethod
    def read(cls, path: Path) -> Self:
        remedy = "Put the original back, or run `gate restore FILE`: a backup holds the key."
        try:
            secret = path.read_bytes()
        except FileNotFoundError:
            raise BadKeyError(f"The key {path} is missing. {remedy}") from None
        except OSError as error:
            raise StoreError(
                f"The key {path} can't be read: {error.strerror}. Join the group that owns it."
            ) from None
        if len(secret) != _KEY_BYTES:
            raise BadKeyError(f"The key {path} is damaged. {remedy}")
        return cls(secret)

    def derive(self, purpose: bytes) -> "Key":
        return Key(hmac.digest(self._secret, b"derive:" + purpose, "sha256"))

    def digest(self, message: bytes) -> bytes:
        return hmac.digest(self._secret, b"digest:" + message, "sha256")[:_DIGEST_BYTES]

    def digests(self, messages: list[bytes]) -> list[bytes]:
        """As `digest` of each, but setting the key up only once."""
        from cryptography.hazmat.primitives.hashes import SHA256
        from cryptography.hazmat.primitives.hmac import HMAC

        keyed, digests = HMAC(self._secret, SHA256()), []
        keyed.update(b"digest:")
        for message in messages:
            one = keyed.copy()
            one.update(message)
            digests.append(one.finalize()[:_DIGEST_BYTES])
        return digests

    def seal(self, plain: bytes, place: str) -> bytes:
        """Encrypt for one place in the database; copied to another, it won't open."""
        nonce = secrets.token_bytes(_NONCE_BYTES)
        return nonce + self._cipher.encrypt(nonce, plain, place.encode())

    def unseal(self, sealed: bytes, place: str) -> bytes:
        from cryptography.exceptions import InvalidTag

        try:
            nonce, text = sealed[:_NONCE_BYTES], sealed[_NONCE_BYTES:]
            return self._cipher.decrypt(nonce, text, place.encode())
        except (InvalidTag, ValueError, TypeError):
            raise DamagedError(
                f"The database is damaged: {place} fails its check. Run `gate restore FILE`."
            ) from None

    @cached_property
    def _cipher(self) -> "AESGCM":
        # Imported here, since most commands decrypt nothing.
        from cryptography.hazmat.primitives.ciphers.aead import AESGCM

        return AESGCM(hmac.digest(self._secret, b"cipher", "sha256"))
