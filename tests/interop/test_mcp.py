"""The official MCP client, on both protocol generations, over HTTP and stdio."""

import asyncio
import contextlib
import json
import subprocess
import time
import urllib.request
from concurrent.futures import ThreadPoolExecutor

import pytest
from conftest import BINARY, free_port
from mcp import Client, StdioServerParameters
from mcp.extensions.skills.client import SkillsClientExtension
from openapi_spec_validator import validate

REFUND = {"orderId": "1", "reason": "late", "tenantId": "factory-a"}


@contextlib.contextmanager
def gateway(repo, transport, *flags):
    flags = ["serve", "--refresh", "0", *flags]
    if transport == "stdio":
        yield StdioServerParameters(command=BINARY, args=[*flags, "--stdio"], cwd=repo.path, env=repo.env)
    else:
        port = free_port()
        with repo.serving(port, BINARY, *flags, "--listen", f"127.0.0.1:{port}") as url:
            yield f"{url}/mcp"


async def tools(client):
    return {tool.name: tool for tool in (await client.list_tools()).tools}


async def load(client):
    return json.loads((await client.call_tool("load_skill", {"name": "process-refund"})).content[0].text)


@pytest.mark.parametrize("transport", ["http", "stdio"])
@pytest.mark.parametrize("mode", ["auto", "legacy"])
def test_skills_are_listed_and_read_with_verified_digests(repo, transport, mode):
    (repo.path / "catalog/public/plant/calculate-charge/logo 1.png").write_bytes(b"\x89\xff")
    repo.commit()
    repo.kiln("build", "--channel", "stable")

    async def story(server):
        async with Client(server, mode=mode, extensions=[SkillsClientExtension()]) as client:
            assert client.protocol_version == {"auto": "2026-07-28", "legacy": "2025-11-25"}[mode]
            extension = client.extension(SkillsClientExtension)
            skills = {skill.uri: skill for skill in (await extension.list_skills()).skills}
            assert len(skills) == 7
            assert "炉次" in (await extension.read_file(skills["skill://create-furnace-plan/SKILL.md"])).text
            charge = (await extension.get_skill("skill://calculate-charge/SKILL.md")).skill
            assert len([await extension.read_file(charge, file.uri) for file in charge.resources]) == 4
            assert (await client.call_tool("load_skill", {"name": "nope"})).is_error

    with gateway(repo, transport, "--tenant", "factory-a") as server:
        asyncio.run(story(server))


@pytest.mark.parametrize("transport", ["http", "stdio"])
def test_a_session_gains_tools_and_is_told(repo, shop, transport):
    async def story(server):
        changed = asyncio.Event()

        async def on_message(message):
            if getattr(message, "method", None) == "notifications/tools/list_changed":
                changed.set()

        async with Client(server, mode="legacy", message_handler=on_message) as client:
            assert list(await tools(client)) == ["load_skill", "getCurrentTime", "searchFaq"]
            assert (await client.call_tool("applyRefund", REFUND)).is_error
            await load(client)
            await asyncio.wait_for(changed.wait(), 30)
            assert (await tools(client))["applyRefund"].input_schema["required"] == ["orderId", "reason"]
            assert (await client.call_tool("applyRefund", REFUND)).content[0].text == "refund R-1"
            async with Client(server, mode="legacy") as other:
                assert "applyRefund" not in await tools(other)

    with gateway(repo, transport, "--tenant", "shop", "--agent", "support", *shop.flags) as server:
        asyncio.run(story(server))
    assert shop.calls() == [["applyRefund", "shop", {"orderId": "1", "tenantId": ""}]]


@pytest.mark.parametrize(("transport", "mode"), [("http", "auto"), ("stdio", "auto"), ("http", "legacy")])
def test_without_a_growing_list_a_gated_tool_demands_a_handle(repo, shop, transport, mode):
    repo.env["SKILLKILN_SECRET"] = "shared by both gateways"

    async def story(ours, theirs):
        async with Client(ours, mode=mode) as client, Client(theirs, mode=mode) as other:
            before = await tools(client)
            assert "skill_handle" in before["applyRefund"].input_schema["required"]
            own, foreign = [{"skill_handle": (await load(each))["skill_handle"]} for each in (client, other)]
            assert await tools(client) == before
            for refused in ({}, foreign):
                assert (await client.call_tool("applyRefund", REFUND | refused)).is_error
            assert (await client.call_tool("queryShipment", {"trackingNumber": "1"} | own)).is_error
            assert not (await client.call_tool("applyRefund", REFUND | own)).is_error
            repo.append("tenants/shop/tenant.toml", '[agents.support]\nremove-tools = ["applyRefund"]\n')
            repo.kiln("build", "--channel", "stable")
            assert (await client.call_tool("applyRefund", REFUND | own)).is_error

    flags = ["--agent", "support", *shop.flags, *(["--tools", "all"] if mode == "legacy" else [])]
    with (
        gateway(repo, transport, "--tenant", "shop", *flags) as ours,
        gateway(repo, transport, "--tenant", "factory-a", *flags) as theirs,
    ):
        asyncio.run(story(ours, theirs))
    assert [call[:2] for call in shop.calls()] == [["applyRefund", "shop"]]


def test_the_api_is_described_and_a_call_under_way_outlives_a_shutdown(repo, shop):
    def post(**body):
        return json.load(urllib.request.urlopen(f"{url}/api/v1/tools/call", json.dumps(body).encode()))

    with ThreadPoolExecutor() as pool:
        with gateway(repo, "http", *shop.flags) as server:
            url = server.removesuffix("/mcp")
            validate(json.load(urllib.request.urlopen(f"{url}/openapi.json")))
            token = post(name="load_skill", arguments={"name": "process-refund"})["conversation"]
            slow = pool.submit(post, name="queryOrder", arguments={"orderId": "slow"}, conversation=token)
            while not shop.calls() and not slow.done():
                time.sleep(0.02)
        assert slow.result()["result"]["content"][0]["text"] == "delivered yesterday"


@contextlib.contextmanager
def over_stdio(repo, *flags):
    """The process, and a function that sends a request and gives a function that waits for its reply."""

    def send(method, **params):
        print(json.dumps({"jsonrpc": "2.0", "id": method, "method": method, "params": params}), file=process.stdin)
        process.stdin.flush()
        return lambda: next(reply for reply in map(json.loads, process.stdout) if reply.get("id") == method)

    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([BINARY, "serve", "--stdio", *flags], cwd=repo.path, env=repo.env, **pipes) as process:
        client = {"name": "test", "version": "1"}
        yield process, send, send("initialize", protocolVersion="2025-11-25", capabilities={}, clientInfo=client)()


def test_a_call_over_stdio_outlives_a_signal_and_is_audited(repo, shop):
    (repo.path / "audit").write_text('{"time":"cut sho')
    with over_stdio(repo, "--audit", "audit", *shop.flags) as (process, send, _):
        send("tools/call", name="load_skill", arguments={"name": "process-refund"})()
        send("tools/call", name="read_skill_file", arguments={"name": "process-refund", "path": "SKILL.md"})()
        reply = send("tools/call", name="queryOrder", arguments={"orderId": "slow"})
        while not shop.calls() and process.poll() is None:
            time.sleep(0.02)
        process.terminate()
        assert reply()["result"]["content"][0]["text"] == "delivered yesterday"
        assert process.wait(30) == 0
    summary = json.loads(repo.kiln("audit", "audit", "--format", "json"))
    assert (summary["loads"], summary["skippedLines"], summary["calls"][0]["outcome"]) == (2, 1, "ok")


def test_the_handshake_has_the_prompt_or_fails(repo):
    settings = repo.path / "catalog/catalog.toml"
    settings.write_text(settings.read_text().replace('"prompt.xml", ', ""))
    repo.commit()
    repo.kiln("build", "--channel", "stable")
    with over_stdio(repo) as (_, _, greeting):
        assert greeting["result"]["instructions"] == repo.kiln("prompt", "--fragment", "prompt.md")
    for prompt in (repo.path / "dist").rglob("*.md"):
        prompt.write_text("damaged")
    with over_stdio(repo) as (_, _, greeting):
        assert "damaged" in greeting["error"]["message"]
    settings.write_text("broken")
    with over_stdio(repo, "--worktree") as (_, _, greeting):
        assert "cannot be listed" in greeting["result"]["instructions"]
