import errno
import socket

from quad.core.errors import QuadError


def listen(host: str, port: int) -> socket.socket:
    try:
        return socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except (OSError, OverflowError) as error:
        if getattr(error, "errno", None) == errno.EADDRINUSE:
            raise QuadError(
                f"Port {port} is in use. Stop the program that has it, or choose another with --port {port + 1}"
            ) from error
        raise QuadError(f"Cannot listen on {host} port {port}: {error}. Check --host and --port.") from error
