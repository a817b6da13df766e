"""HTTP downloads that trust the system's certificates and report failures in plain words."""

import contextlib
import ssl
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import httpx

from leakline.errors import ToolError
from leakline.tools import runner

__all__ = ["NotFoundError", "Web", "without_secrets"]

_REMEDY = (
    "Check the network and the proxy variables, and run again. "
    "Set SSL_CERT_FILE to trust your own certificate authority."
)


class NotFoundError(ToolError):
    """The server answered that it has no such thing."""


def without_secrets(url: str) -> str:
    """An address as it may appear in a message."""
    scheme, separator, rest = url.partition("://")
    host, slash, path = rest.partition("/")
    return f"{scheme}{separator}{host.rpartition('@')[2]}{slash}{path}".partition("?")[0]


@dataclass(frozen=True)
class Web:
    certificates: str | None = None
    """A bundle to trust beside SSL_CERT_FILE or the system's store."""
    proxy: str | None = None
    """Takes the place of the proxy variables."""
    seconds: float = 180
    """Of silence, after which a download is given up."""

    def reach(self, url: str) -> None:
        """Raises unless the server begins to send it."""
        with self._open(url, {}):
            return

    def get(self, url: str, accept: str = "*/*") -> httpx.Response:
        with self._open(url, {"Accept": accept}) as response:
            response.read()
            return response

    def save(self, url: str, target: Path) -> None:
        # Some servers label a .tar.gz as gzip-encoded. Its hash is that of the bytes as sent.
        with (
            self._open(url, {"Accept-Encoding": "identity"}) as response,
            target.open("wb") as file,
        ):
            for chunk in response.iter_raw():
                runner.check_wanted()
                file.write(chunk)

    @contextlib.contextmanager
    def _open(self, url: str, headers: dict[str, str]) -> Iterator[httpx.Response]:
        failed = f"could not download {without_secrets(url)}"
        try:
            with httpx.stream(
                "GET",
                url,
                headers=headers,
                verify=self._trust(),
                proxy=self.proxy,
                follow_redirects=True,
                timeout=self.seconds,
            ) as response:
                if response.status_code in (404, 410):
                    raise NotFoundError(f"{failed}: the server does not have it")
                if not response.is_success:
                    answer = f"{response.status_code} {response.reason_phrase}"
                    raise ToolError(f"{failed}: the server answered {answer}\n{_REMEDY}")
                yield response
        except (httpx.HTTPError, httpx.InvalidURL) as error:
            raise ToolError(f"{failed}: {error or type(error).__name__}\n{_REMEDY}") from None

    def _trust(self) -> ssl.SSLContext:
        context = ssl.create_default_context()
        if self.certificates:
            try:
                context.load_verify_locations(self.certificates)
            except OSError as error:
                raise ToolError(f"cannot read {self.certificates}: {error.strerror}") from None
        return context
