import json
import select
import threading
from contextlib import suppress
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from tests.support.providers.protocols import protocol_for
from tests.support.providers.script import Call, Raw, Says, Stall

UNSCRIPTED = "Nothing was scripted for this operation."


class ModelServer(ThreadingHTTPServer):
    """Needs no database. Use it in a `with` block, and give `url` as a provider's base URL."""

    request_queue_size = 64

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.root = f"http://127.0.0.1:{self.server_port}"
        self.url = f"{self.root}/v1"
        self.calls = []
        # A `Says` with its token counts for each reply that a provider would have charged for.
        self.billed = []
        self.stray_paths = []
        # Requests for the list of models, and how they are answered.
        self.listings, self.listing_status = [], 200
        self.hung_up = threading.Event()
        self.closing = threading.Event()
        self._scripts = {}
        self._lock = threading.Lock()
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def __exit__(self, *_):
        self.closing.set()
        self.shutdown()
        self.server_close()

    def reply(self, operation, *items):
        """Answer that operation, or any if it is "*", with these in turn. The last one repeats.

        An item is text, a dict or list to send as JSON, an HTTP status, something from `script`, or a function that
        takes the call and returns one of those.
        """
        self._scripts[str(operation)] = list(items)

    def calls_to(self, operation):
        return [call for call in self.calls if call.operation == operation]

    def answer(self, call):
        with self._lock:
            self.calls.append(call)
            script = self._scripts.get(call.operation) or self._scripts.get("*") or [UNSCRIPTED]
            item = script.pop(0) if len(script) > 1 else script[0]
        item = item(call) if callable(item) else item
        if isinstance(item, dict) and "tool_calls" in item and call.body.get("tools"):
            item = Says(None, calls=tuple((one["name"], one["arguments"]) for one in item["tool_calls"]))
        if isinstance(item, dict | list):
            item = json.dumps(item)
        return Says(item) if isinstance(item, str) else Raw(item) if isinstance(item, int) else item


def _metered(says, call):
    if says.output_tokens is None and call.max_tokens and len(says.text or "") > 4 * call.max_tokens:
        says = replace(says, text=says.text[: 4 * call.max_tokens], finish="length")
    output_tokens = len(says.text or "") // 4 if says.output_tokens is None else says.output_tokens
    return replace(says, input_tokens=says.input_tokens or max(1, len(call.prompt) // 4), output_tokens=output_tokens)


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self):
        self.close_connection = True
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        protocol = protocol_for(self.path)
        if protocol is None:
            self.server.stray_paths.append(self.path)
            return self.send_whole(404, {"error": "No such path"})
        model, messages, max_tokens, is_streamed = protocol.read(self.path, body)
        prompt = "\n\n".join(f"== {role} ==\n{text}" for role, text in messages)
        operation = self.headers.get("X-Quad-Operation", "")
        call = Call(operation, model, prompt, self.path, self.headers, body, max_tokens, bool(is_streamed))
        with suppress(ConnectionError):
            self.respond(protocol, call, self.server.answer(call))
        return None

    def do_GET(self):
        self.close_connection = True
        self.server.listings.append((self.path, self.headers))
        self.send_whole(self.server.listing_status, {"data": []})

    def respond(self, protocol, call, answer):
        if isinstance(answer, Stall):
            self.stall()
        elif isinstance(answer, Raw):
            body = protocol.error(answer.status, f"scripted {answer.status}") if answer.body is None else answer.body
            self.send_whole(answer.status, body, answer.headers)
        else:
            says = _metered(answer, call)
            self.server.billed.append(says)
            self.send_stream(protocol, call, says)

    def send_whole(self, status, body, headers=None):
        data = (body if isinstance(body, str) else json.dumps(body)).encode()
        self.begin(status, {"Content-Type": "application/json", "Content-Length": str(len(data))} | (headers or {}))
        self.wfile.write(data)

    def send_stream(self, protocol, call, says):
        text = says.text or ""
        pieces = [text[start : start + says.piece_size] for start in range(0, len(text), says.piece_size)]
        events = list(protocol.stream(call, says, pieces))
        if says.fault:
            events = events[: len(events) // 2] + (
                [protocol.error_event("Overloaded")] if says.fault == "error" else []
            )
        self.begin(200, {"Content-Type": protocol.stream_type, "Transfer-Encoding": "chunked"})
        for data in map(str.encode, events):
            self.wfile.write(b"%x\r\n%s\r\n" % (len(data), data))
        if says.fault == "stall":
            self.stall()
        elif says.fault != "cut":
            self.wfile.write(b"0\r\n\r\n")

    def begin(self, status, headers):
        self.send_response(status)
        for name, value in (headers | {"Connection": "close"}).items():
            self.send_header(name, value)
        self.end_headers()

    def stall(self):
        while not self.server.closing.is_set():
            if select.select([self.connection], [], [], 0.02)[0]:
                self.server.hung_up.set()
                return

    def log_message(self, *_):
        pass
