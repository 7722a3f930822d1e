"""The SDK's client, with its failures turned into messages that hold no token or cookie."""

from collections.abc import Iterator
from contextlib import contextmanager
from http import HTTPStatus

import httpx

# The `LabelStudio` subclass adds nothing that we use, and imports pandas: 0.6 s on every run.
from label_studio_sdk.base_client import LabelStudioBase as Client
from label_studio_sdk.core.api_error import ApiError

from annotation.studio.credentials import token_for
from runtime.errors import InputError

__all__ = ["Client", "connect"]

_TIMEOUT = httpx.Timeout(600, connect=5)  # a large export is built before the server answers
_HEADERS = {"Connection": "close"}  # on a reused connection the server stalls 40 ms a request


@contextmanager
def connect(server: str) -> Iterator[Client]:
    """A client that never repeats a request: a repeated import would duplicate its tasks."""
    token = token_for(server)
    try:
        with httpx.Client(timeout=_TIMEOUT, headers=_HEADERS, follow_redirects=True) as http:
            yield Client(base_url=server, api_key=token, httpx_client=http, max_retries=0)
    # `from None` throughout: the original errors print headers, and so cookies and tokens.
    except httpx.LocalProtocolError, UnicodeEncodeError:
        raise _bad_token(server) from None
    except httpx.RequestError as error:
        raise InputError(
            f"Label Studio at {server} does not answer ({type(error).__name__}). Start it "
            "(the local one with `python -m pipeline studio`) and run the command again."
        ) from None
    except ApiError as error:
        if error.status_code == HTTPStatus.UNAUTHORIZED:
            raise _bad_token(server) from None
        body = error.body if isinstance(error.body, dict) else {}
        detail = body.get("validation_errors") or body.get("detail") or "no reason given"
        raise InputError(
            f"Label Studio at {server} answered HTTP {error.status_code}: {str(detail)[:300]}. "
            "Check the address and the server's log, then run the command again."
        ) from None


def _bad_token(server: str) -> InputError:
    return InputError(
        f"Label Studio at {server} does not accept the token. Copy a current one from its "
        "Account & Settings page into LABEL_STUDIO_API_KEY, with LABEL_STUDIO_URL set to match."
    )
