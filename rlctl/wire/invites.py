"""A gateway's link: its page, and after the `#`, its invite and its gRPC port."""

from urllib.parse import parse_qsl, urlencode, urlsplit

from rlctl.errors import RlctlError


def join(host: str, port: int | str) -> str:
    return f"[{host}]:{port}" if ":" in host else f"{host}:{port}"


def link(host: str, web_port: int, grpc_port: int, invite: str) -> str:
    return f"http://{join(host, web_port)}/#{urlencode(({'invite': invite} if invite else {}) | {'grpc': grpc_port})}"


def locate(gateway: str) -> tuple[str, int, str]:
    """The host, the gRPC port and the invite, from a link or from HOST:PORT."""
    try:
        parts = urlsplit(gateway if "://" in gateway else f"//{gateway}")
        extras = dict(parse_qsl(parts.fragment))
        port = int(extras.get("grpc", "")) if parts.scheme else parts.port
    except ValueError:
        port = None
    if not port or not parts.hostname:
        raise RlctlError(f"--gateway takes HOST:PORT, or the whole link that the gateway printed, not {gateway!r}")
    return parts.hostname, port, extras.get("invite", "")
