"""A loopback HTTP server that hands each request to a function."""

import json
import ssl
import subprocess
import threading
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@dataclass
class Request:
    method: str
    path: str
    headers: dict
    body: object


@dataclass
class Response:
    body: object
    status: int = 200
    headers: dict = field(default_factory=dict)


def events(items):
    text = "".join(f"event: {item['type']}\ndata: {json.dumps(item)}\n\n" for item in items)
    return Response(text, headers={"content-type": "text/event-stream"})


@contextmanager
def serving(respond, tunnel=lambda asker: asker.send_error(403)):
    """Yields the server, with its `url` and the `requests` so far."""

    class Handler(BaseHTTPRequestHandler):
        def handle_any(self):
            content = self.rfile.read(int(self.headers.get("content-length") or 0))
            headers = {name.lower(): value for name, value in self.headers.items()}
            request = Request(self.command, self.path, headers, json.loads(content or "null"))
            server.requests.append(request)
            response = respond(request)
            body = response.body if isinstance(response.body, str) else json.dumps(response.body)
            with suppress(ConnectionError):
                self.send_response(response.status)
                for name, value in (
                    {"content-type": "application/json"} | response.headers
                ).items():
                    self.send_header(name, value)
                self.send_header("content-length", str(len(body.encode())))
                self.end_headers()
                self.wfile.write(body.encode())

        def do_CONNECT(self):
            tunnel(self)

        do_GET = do_POST = do_PATCH = handle_any

        def log_message(self, *args):
            pass

    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    server.url, server.requests = f"http://127.0.0.1:{server.server_port}", []
    threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
    try:
        yield server
    finally:
        server.shutdown()
        server.server_close()


@contextmanager
def posing_as(host, folder, respond):
    """A loopback proxy that answers for one HTTPS host itself, and connects to nothing. Its
    `variables` send a program there."""
    key, certificate = folder / "proxy.key", folder / "proxy.pem"
    make = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=proxy"
    make += f" -addext subjectAltName=DNS:{host}"
    subprocess.run([*make.split(), "-keyout", key, "-out", certificate], capture_output=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate, key)

    def tunnel(handler):
        handler.send_response(200 if handler.path == f"{host}:443" else 403)
        handler.end_headers()
        with suppress(OSError), context.wrap_socket(handler.connection, server_side=True) as inner:
            type(handler)(inner, handler.client_address, handler.server)

    with serving(respond, tunnel) as server:
        server.variables = {"HTTPS_PROXY": server.url, "NO_PROXY": "127.0.0.1"}
        server.variables["NODE_EXTRA_CA_CERTS"] = str(certificate)
        yield server
