"""What each revision of MCP has. A revision's name is a date, so names compare in order of age."""

HANDSHAKE = ("2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25")
STATELESS = ("2026-07-28",)
ASSUMED_OVER_HTTP = "2025-03-26"
WITH_BATCHES = "2025-03-26"

# The first revision with each thing.
AUDIO = TOOL_ANNOTATIONS = PROGRESS_MESSAGES = "2025-03-26"
STRUCTURED_CONTENT = RESOURCE_LINKS = TITLES = "2025-06-18"
ARGUMENT_ERRORS_AS_RESULTS = ERRORS_WITHOUT_ID = "2025-11-25"

_ALL = HANDSHAKE + STATELESS

METHODS = {
    "initialize": HANDSHAKE,
    "ping": HANDSHAKE,
    "logging/setLevel": HANDSHAKE,
    "server/discover": STATELESS,
    "tools/list": _ALL,
    "tools/call": _ALL,
    "prompts/list": _ALL,
    "prompts/get": _ALL,
    "resources/list": _ALL,
    "resources/templates/list": _ALL,
    "resources/read": _ALL,
}

# Stateless results of these methods say how long they may be kept.
CACHEABLE = frozenset(
    {
        "server/discover",
        "tools/list",
        "prompts/list",
        "resources/list",
        "resources/templates/list",
        "resources/read",
    }
)

LOG_LEVELS = ("debug", "info", "notice", "warning", "error", "critical", "alert", "emergency")

VERSION_KEY = "io.modelcontextprotocol/protocolVersion"
CAPABILITIES_KEY = "io.modelcontextprotocol/clientCapabilities"
LOG_LEVEL_KEY = "io.modelcontextprotocol/logLevel"
SERVER_INFO_KEY = "io.modelcontextprotocol/serverInfo"
