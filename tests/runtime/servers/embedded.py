"""The workshop inside FastAPI, with no wiring. With the argument `alone`, uvicorn serves it by itself."""

import sys

import uvicorn
from fastapi import FastAPI
from workshop import server

app = FastAPI()
app.mount("/team", server.http_app(allowed_hosts=["mcp.example.test"], allowed_origins=["https://app.example.test"]))
uvicorn.run(server.http_app() if "alone" in sys.argv else app, host="127.0.0.1", port=0, access_log=False)
