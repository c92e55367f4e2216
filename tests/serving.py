"""A site on this machine, for real crawlers to visit."""

import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@contextmanager
def serving(answers, tls=None):
    """Yields its address. `answers` may change meanwhile.

    It gives each path its HTML, or a status, headers and perhaps a body. A list holds answers for one request each.
    """

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            answer = answers.get(self.path, (404, {}))
            answer = answer.pop(0) if isinstance(answer, list) else answer
            status, headers, body = (200, {}, answer.encode()) if isinstance(answer, str) else (*answer, b"Sorry")[:3]
            self.send_response(status)
            for name, value in {"Content-Type": "text/html", "Content-Length": len(body), **headers}.items():
                if value is not None:
                    self.send_header(name, value)
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, *message):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        if tls:
            server.socket = tls.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=[0.02]).start()
        try:
            yield f"{'https' if tls else 'http'}://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()
