"""What every MCP server of ours shares."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from importlib.metadata import version

from mcp.server.mcpserver import MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import ToolAnnotations

from stores import StoreError

READ_ONLY = ToolAnnotations(read_only_hint=True, open_world_hint=False)


def new_server(instructions: str, kind: type[MCPServer[None]] = MCPServer) -> MCPServer[None]:
    return kind(
        "anvia-studio", instructions=instructions, version=version("anvia-studio"), log_level="WARNING"
    )


async def serve_stdio(server: MCPServer[None]) -> None:
    """Serve until the client closes our input."""
    try:
        await server.run_stdio_async()
    except* BrokenPipeError:
        pass  # The client has gone.


@contextmanager
def as_tool_errors(worded: Callable[[StoreError], str] = str) -> Iterator[None]:
    try:
        yield
    except StoreError as error:
        raise ToolError(worded(error)) from None
