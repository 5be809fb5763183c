import os
import re
import shlex

import click

from toolpost import Server, SetupError
from toolpost.cli.verb import Verb
from toolpost.targets import Target
from toolpost.transports import streams


def parse_address(text: str) -> tuple[str, int]:
    match = re.fullmatch(r"(?:\[?(.*?)\]?:)?([0-9]{1,5})", text)
    if not match or int(match[2]) > 65535 or "/" in text:
        raise ValueError(f"{text} is not a port or an address, such as 8000 or localhost:8000.")
    return match[1] or "127.0.0.1", int(match[2])


@click.command(cls=Verb)
@click.option(
    "--http",
    "address",
    type=parse_address,
    metavar="[HOST:]PORT",
    help="Serve HTTP at /mcp instead of stdio. Port 0 picks a free one.",
)
@click.option("--allow-host", "hosts", multiple=True, metavar="HOST", help="Also accept this Host header.")
@click.option("--allow-origin", "origins", multiple=True, metavar="ORIGIN", help="Also accept this Origin.")
def command(target: Target, address: tuple[str, int] | None, hosts: tuple[str, ...], origins: tuple[str, ...]) -> None:
    """Serve a Python file, a module or a folder.

    \b
    Examples:
      toolpost serve server.py
      toolpost serve ./docs --http 8000 --exclude 'drafts/**'
    """
    if address:
        host, port = address
        _load(target).run("http", host=host, port=port, allowed_hosts=hosts, allowed_origins=origins)
    elif hosts or origins:
        raise click.UsageError("--allow-host and --allow-origin need --http.")
    else:
        _serve_stdio(target)


def _serve_stdio(target: Target) -> None:
    by_hand = os.isatty(0)
    streams.claim()  # before the target's import can print
    server = _load(target)
    if by_hand:
        quoted = shlex.quote(target.text)
        click.echo(
            "Waiting for an MCP host to send JSON-RPC on stdin. Ctrl-C stops.\n"
            f"  To try it from a shell:  toolpost list {quoted}\n"
            f"  To serve it over HTTP:   toolpost serve {quoted} --http 8000",
            err=True,
        )
    server.run()


def _load(target: Target) -> Server:
    server = target.resolve()
    if not isinstance(server, Server):
        raise SetupError(
            "serve takes a Python file, a module or a folder. For a URL or a command, use list, call or read."
        )
    return server
