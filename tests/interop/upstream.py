"""A shop's MCP server, built on the official SDK. It appends each call to a file. Usage: upstream.py PORT LOG"""

import json
import sys
import time

from mcp.server.mcpserver import Context, MCPServer

server = MCPServer("orders")


def record(tool, context, **arguments):
    request = context.request_context
    with open(sys.argv[2], "a") as log:
        print(json.dumps([tool, request.request.headers.get("x-tenant-id"), arguments]), file=log)


@server.tool()
def queryOrder(orderId: str, context: Context) -> str:
    record("queryOrder", context, orderId=orderId)
    time.sleep(1 if orderId == "slow" else 0)
    return "delivered yesterday"


@server.tool()
def applyRefund(orderId: str, reason: str, context: Context, tenantId: str = "") -> str:
    record("applyRefund", context, orderId=orderId, tenantId=tenantId)
    return "refund R-1"


server.run("streamable-http", host="127.0.0.1", port=int(sys.argv[1]))
