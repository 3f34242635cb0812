"""A gateway's link: its web page's URL, with the invite, gRPC port and certificate fingerprint after the `#`.

The link of a shared table also has that table's token.
"""

import re
from dataclasses import dataclass, field
from urllib.parse import parse_qsl, urlencode, urlsplit

from rlctl.core.errors import RlctlError
from rlctl.wire.addresses import join, split


@dataclass(frozen=True)
class Link:
    host: str
    grpc_port: int
    web_port: int = 0
    invite: str = field(default="", repr=False)
    pin: str = ""  # The SHA-256 fingerprint of the gRPC port's certificate. Empty if there is no TLS.
    table: str = field(default="", repr=False)  # The token of a shared table to join.

    @classmethod
    def parse(cls, gateway: str) -> "Link":
        """`gateway` is a link, or the HOST:PORT of a gRPC server."""
        location, _, fragment = gateway.strip().partition("#")
        parameters = dict(parse_qsl(fragment))
        try:
            parts = urlsplit(location if "://" in location else f"//{location}")
            given_port = parameters.get("grpc", "") if parts.scheme else parts.port
            host, port = split(join(parts.hostname or "", given_port or ""))
        except (ValueError, RlctlError):
            wanted = "HOST:PORT, or the whole link that the gateway printed"
            without_invite = re.split("[?&]", location)[0]
            raise RlctlError(f"--gateway takes {wanted}, not {without_invite!r}") from None
        invite = parameters.get("invite", "")
        pin = parameters.get("pin", "").lower()
        table = parameters.get("table", "")
        for name, token in (("invite", invite), ("table token", table)):
            if not (token.isascii() and token.isprintable()):
                raise RlctlError(f"the {name} has characters that no gateway's {name} has")
        if (pin or parts.scheme == "https") and not re.fullmatch("[0-9a-f]{64}", pin):
            raise RlctlError("the link has been cut short: it should end with pin= and 64 characters")
        return cls(host, port, invite=invite, pin=pin, table=table)

    @property
    def grpc(self) -> str:
        return join(self.host, self.grpc_port)

    @property
    def web(self) -> str:
        return join(self.host, self.web_port)

    @property
    def url(self) -> str:
        parameters = {"invite": self.invite, "table": self.table, "grpc": self.grpc_port, "pin": self.pin}
        fragment = urlencode({name: value for name, value in parameters.items() if value})
        return f"{'https' if self.pin else 'http'}://{self.web}/#{fragment}"
