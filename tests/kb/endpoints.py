"""Real local servers: one that plays a script, and a SPARQL endpoint that misbehaves in documented ways."""

import json
import re
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer
from urllib.parse import parse_qsl, urlsplit

import pyoxigraph as ox


@contextmanager
def serving(answer, tls=None):
    """`answer(request)` gives status, headers and body; `request.fields` holds the query and the form."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            self.body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            self.fields = dict(parse_qsl(urlsplit(self.path).query) + parse_qsl(self.body.decode()))
            status, headers, body = answer(self)
            self.send_response(status)
            for name, value in {"Content-Length": len(body), **headers}.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(body)

        do_POST = do_PUT = do_DELETE = do_GET

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        if tls:
            server.socket = tls.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield f"http{'s' if tls else ''}://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


class Endpoint:
    """`cap` cuts replies without saying so; `fault(query, body)` may return another reply."""

    def __init__(self, turtle, cap=None, fault=lambda query, body: None):
        self.store = ox.Store()
        self.store.load(turtle, ox.RdfFormat.TURTLE)
        self.cap, self.fault, self.queries = cap, fault, []

    def __call__(self, request):
        self.queries.append(query := request.fields["query"])
        try:
            results = json.loads(self.store.query(query).serialize(format=ox.QueryResultsFormat.JSON))
        except SyntaxError as error:
            return 400, {}, str(error).encode()
        results["results"]["bindings"] = results["results"]["bindings"][: self.cap]
        body = json.dumps(results).encode()
        return self.fault(query, body) or (200, {}, body)


def number_after(word, query):
    match = re.search(rf"{word} (\d+)", query)
    return int(match[1]) if match else 0
