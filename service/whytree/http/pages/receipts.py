"""What a page showed, which comes back in its form, since the service remembers nothing.

A receipt lets a decision be shown again without being logged again, so it is signed.
"""

import hashlib
import hmac
import os
import secrets

import msgspec
from msgspec.structs import replace

from whytree.serving.key import Key

SHARED_SECRET = "_WHYTREE_RECEIPT_SECRET"  # the variable that gives several workers one secret


class Receipt(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """The model that a page was for, and the decision that it showed, if any."""

    model: str = ""
    sha256: str = ""  # of the model's file
    decided: str = ""  # the digest of the values, if they had a decision
    is_example: bool = False
    reference: str = ""  # the id under which the decision was logged
    signature: str = ""


class Receipts:
    """Writes and reads receipts, signed with the API key or else with a secret of this run."""

    def __init__(self, api_key: Key | None) -> None:
        self._key = api_key or Key(os.environ.get(SHARED_SECRET) or secrets.token_hex())

    def write(self, receipt: Receipt) -> str:
        """Returns a signed receipt, as a hidden field's value."""
        signed = replace(receipt, signature=self._signature(receipt).decode())
        return msgspec.json.encode(signed).decode()

    def read(self, text: str) -> Receipt:
        """Returns a posted receipt. With a wrong signature, it loses all that skips the log."""
        try:
            receipt = msgspec.json.decode(text, type=Receipt)
        except msgspec.DecodeError:
            return Receipt()
        if hmac.compare_digest(receipt.signature.encode(), self._signature(receipt)):
            return receipt
        return Receipt(model=receipt.model, decided=receipt.decided)

    def _signature(self, receipt: Receipt) -> bytes:
        unsigned = replace(receipt, signature="")
        return self._key.sign(b"whytree receipt " + msgspec.json.encode(unsigned))


def digest(values: dict[str, str]) -> str:
    """Returns what tells whether any field has been edited."""
    return hashlib.sha256(msgspec.json.encode(values, order="sorted")).hexdigest()
