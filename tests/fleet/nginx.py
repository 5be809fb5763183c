"""A real nginx on loopback, with the configuration that docs/remote.md gives."""

import os
import re
import shutil
import subprocess

from support import ROOT, Http, eventually, free_port, is_listening, need

MAIN = """
daemon off;
master_process off;  # one process, which stays the user that started it
pid nginx.pid;
error_log stderr;
events {}
http {
    access_log off;
    client_body_temp_path body;
    proxy_temp_path proxy;
    fastcgi_temp_path fastcgi;
    scgi_temp_path scgi;
    uwsgi_temp_path uwsgi;
    include site.conf;
}
"""


class Nginx(Http):
    """Spoken to as a server is."""

    def __init__(self, folder, replica_ports, port=None, read_timeout=60):
        program = shutil.which("nginx", path="/usr/sbin") or need("nginx")
        self.port = port or free_port()
        self.url = f"http://127.0.0.1:{self.port}/mcp"
        site = re.search(r"```nginx\n(upstream .*?)```", (ROOT / "docs" / "remote.md").read_text(), re.S)[1]
        for documented, ours in {
            "10.0.0.1:8000": f"127.0.0.1:{replica_ports[0]}",
            "10.0.0.2:8000": f"127.0.0.1:{replica_ports[1]}",
            "listen 80;": f"listen 127.0.0.1:{self.port};",
            "proxy_read_timeout 60s;": f"proxy_read_timeout {read_timeout}s;",
        }.items():
            assert site.count(documented) == 1, documented
            site = site.replace(documented, ours)
        (folder / "site.conf").write_text(site)
        # nginx gives its temporary folders to `user`, which only root may set.
        (folder / "nginx.conf").write_text(("user root;" if os.geteuid() == 0 else "") + MAIN)
        self.process = subprocess.Popen([program, "-p", folder, "-c", "nginx.conf", "-e", "stderr"])
        eventually(lambda: self.process.poll() is not None or is_listening(self.port), 30)
        assert self.process.poll() is None, "nginx did not start"
