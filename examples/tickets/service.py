"""Stands in for a company's ticket service: plain HTTP over SQLite. It knows nothing of MCP, or of repeats."""

import json
import sqlite3
import threading
from contextlib import closing
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any
from urllib.parse import parse_qsl, urlsplit

SCHEMA = "CREATE TABLE IF NOT EXISTS tickets (id INTEGER PRIMARY KEY AUTOINCREMENT, title, body, priority)"


def start(database: Path, token: str) -> str:
    """Serve on a free loopback port until the process ends. Returns the URL."""

    def query(sql: str, *values: object) -> list[dict[str, Any]]:
        with closing(sqlite3.connect(database)) as connection, connection:
            connection.row_factory = sqlite3.Row
            return [dict(row) for row in connection.execute(sql, values)]

    def route(method: str, path: list[str], params: dict[str, str], body: bytes) -> tuple[int, object]:
        match method, path:
            case "GET", ["tickets"]:
                sql = "SELECT * FROM tickets WHERE instr(lower(title || ' ' || body), lower(?)) ORDER BY -id LIMIT ?"
                return 200, query(sql, params.get("q", ""), params.get("limit", 10))
            case "POST", ["tickets"]:
                new = json.loads(body)
                sql = "INSERT INTO tickets (title, body, priority) VALUES (?, ?, ?) RETURNING *"
                return 201, query(sql, new["title"], new["body"], new["priority"])[0]
            case "GET", ["tickets", number]:
                rows = query("SELECT * FROM tickets WHERE id = ?", number)
            case "DELETE", ["tickets", number]:
                rows = query("DELETE FROM tickets WHERE id = ? RETURNING *", number)
            case _:
                rows = []
        return (200, rows[0]) if rows else (404, {"error": "no such ticket"})

    class Handler(BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.1"
        disable_nagle_algorithm = True

        def answer(self) -> None:
            url, body = urlsplit(self.path), self.rfile.read(int(self.headers.get("Content-Length", 0)))
            if self.headers["Authorization"] == f"Bearer {token}":
                status, data = route(self.command, url.path.split("/")[1:], dict(parse_qsl(url.query)), body)
            else:
                status, data = 401, {"error": "wrong token"}
            content = json.dumps(data).encode()
            self.send_response_only(status)
            self.send_header("Content-Type", "application/json")
            self.send_header("Content-Length", str(len(content)))
            self.end_headers()
            self.wfile.write(content)

        do_GET = do_POST = do_DELETE = answer

    query(SCHEMA)
    listener = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    threading.Thread(target=listener.serve_forever, daemon=True).start()
    return f"http://127.0.0.1:{listener.server_port}"
