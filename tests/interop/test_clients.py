"""Programs that know nothing of skillkiln accept what it writes."""

import base64
import json
import sys

import pytest
from conftest import PROJECT, TOOLS, documented, files


@pytest.mark.parametrize("tenant", [None, "shop"])
def test_the_skills_cli_installs_the_same_bytes_as_pull(repo, hosted, tmp_path, tenant):
    if not tenant:
        # Fits ustar only when split into prefix and name, which is all that this client reads.
        deep = repo.path / "catalog/public/shop/order-inquiry" / ("d" * 80) / ("f" * 80)
        deep.parent.mkdir()
        deep.write_bytes(b"\x00\xff")
        repo.commit()
        repo.kiln("build", "--channel", "stable")
    project = tmp_path / "project"
    project.mkdir()
    url = f"{hosted}/v1/{f'tenants/{tenant}' if tenant else 'public'}/channels/stable"
    repo.sh("skills", "add", url, "--skill", "*", "--agent", "claude-code", "--copy", "-y", cwd=project)
    repo.kiln("pull", "--out", "pulled", *(["--tenant", tenant] if tenant else []))
    pulled = files(repo.path / "pulled")
    del pulled["skillkiln.lock"]
    assert files(project / ".claude/skills") == pulled
    assert (b"30 days" in pulled["process-refund/SKILL.md"]) == bool(tenant)


def test_the_reference_validator_and_pi_accept_a_pulled_folder(repo):
    repaired = repo.path / "catalog/public/repaired.md"
    repaired.write_bytes(b"\xef\xbb\xbf<!-- c -->\r\n---\r\nname: Other\r\ndescription: Use when: asked\r\n---\r\nx")
    repo.kiln("pull", "--worktree", "--tenant", "factory-a", "--out", "pulled")
    listed = json.loads(repo.kiln("profile", "--worktree", "--tenant", "factory-a"))["skills"]
    for skill in listed:
        folder = repo.path / "pulled" / skill["name"]
        # The validator refuses every key outside the specification, and `tools` is one.
        if "\ntools:" in (folder / "SKILL.md").read_text():
            repo.sh("agentskills", "validate", folder, code=1)
        else:
            repo.sh("agentskills", "validate", folder)

    script = """
        import { loadSkillsFromDir } from "@earendil-works/pi-coding-agent";
        console.log(JSON.stringify(loadSkillsFromDir({ dir: process.argv[1], source: "path" })));
    """
    loaded = json.loads(repo.sh("node", "--input-type=module", "-e", script, repo.path / "pulled", cwd=TOOLS))
    assert loaded["diagnostics"] == []
    assert [{"description": skill["description"], "name": skill["name"]} for skill in loaded["skills"]] == listed


def test_openssl_makes_the_keys_and_verifies_the_signature(repo):
    repo.sh("openssl", "genpkey", "-algorithm", "ed25519", "-out", "key.pem")
    repo.sh("openssl", "pkey", "-in", "key.pem", "-pubout", "-out", "key.pub")
    repo.kiln("build", "--channel", "stable", "--key", "key.pem")
    repo.kiln("verify", "--trust", "key.pub")
    pointer = json.loads((repo.path / "dist/v1/tenants/shop/channels/stable.json").read_text())
    (repo.path / "sig").write_bytes(base64.b64decode(pointer.pop("signatures")[0]["sig"]))
    for sequence, code in [(1, 0), (2, 1)]:
        payload = json.dumps(pointer | {"sequence": sequence}, sort_keys=True, separators=(",", ":"))
        (repo.path / "payload").write_text(payload)
        verify = ["-verify", "-pubin", "-inkey", "key.pub", "-rawin", "-in", "payload", "-sigfile", "sig"]
        repo.sh("openssl", "pkeyutl", *verify, code=code)


def test_the_example_reader_and_the_curl_walk_agree_with_load(repo, hosted):
    reader = [sys.executable, PROJECT / "examples/reader.py", hosted]
    for tenant in ("factory-a", "factory-c"):
        ours = repo.load("create_furnace_plan", "--tenant", tenant)
        del ours["tools"]
        assert json.loads(repo.sh(*reader, tenant, "create_furnace_plan")) == ours
    assert json.loads(repo.sh(*reader, "shop")) == json.loads(repo.kiln("profile", "--tenant", "shop"))
    repo.sh(*reader, "shop", "calculate-charge", code=1)

    walk = repo.sh("bash", "-ec", documented("site-format.md", "sh").replace("http://127.0.0.1:8000", hosted))
    digest, snapshot, content = walk.split("\n", 2)
    assert digest.split()[0] in snapshot
    assert content.strip() == repo.load("create-furnace-plan", "--tenant", "factory-b")["content"]
