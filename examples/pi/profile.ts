// A pi extension that gets its skills and tools from `skillkiln serve`.
//
//   SKILLKILN_URL=http://127.0.0.1:8080 SKILLKILN_TOKEN=... pi -e examples/pi/profile.ts

import type { ExtensionAPI } from "@earendil-works/pi-coding-agent";

interface Tool {
  name: string;
  description: string;
  inputSchema: object;
}

interface Reply {
  conversation: string;
  tools?: Tool[];
  added?: Tool[];
  result?: { content: { type: string; text?: string }[]; structuredContent?: unknown; isError?: boolean };
}

async function request(path: string, body?: object, signal?: AbortSignal): Promise<string> {
  const { SKILLKILN_URL: url = "http://127.0.0.1:8080", SKILLKILN_TOKEN: token } = process.env;
  const response = await fetch(`${url}/api/v1/${path}`, {
    method: body ? "POST" : "GET",
    headers: token ? { authorization: `Bearer ${token}` } : {},
    body: body && JSON.stringify(body),
    signal: AbortSignal.any([AbortSignal.timeout(60_000), ...(signal ? [signal] : [])]),
  });
  const text = await response.text();
  if (!response.ok) throw new Error(text);
  return text;
}

export default function (pi: ExtensionAPI): void {
  let conversation: string | undefined;
  let prompt = "";
  const ours = new Set<string>();

  async function post(route: string, body: object, signal?: AbortSignal): Promise<Reply> {
    const reply: Reply = JSON.parse(await request(`tools/${route}`, { ...body, conversation }, signal));
    conversation = reply.conversation;
    return reply;
  }

  /** Registers tools, the loader among them, and makes them active beside `kept`. */
  function activate(tools: Tool[], kept: string[]): void {
    for (const { name, description, inputSchema } of tools) {
      ours.add(name);
      pi.registerTool({
        name,
        label: name,
        description,
        parameters: inputSchema,
        // Each reply carries the conversation's state, so calls take turns.
        executionMode: "sequential",
        async execute(_id, parameters, signal) {
          const { result, added = [] } = await post("call", { name, arguments: parameters }, signal);
          if (!result) throw new Error(`${name} is for the host to implement, and this one does not`);
          activate(added, pi.getActiveTools());
          const text =
            result.content.map((part) => part.text ?? "").join("\n") || JSON.stringify(result.structuredContent ?? {});
          if (result.isError) throw new Error(text);
          return { content: [{ type: "text", text }], details: undefined };
        },
      });
    }
    pi.setActiveTools([...new Set([...kept, ...tools.map((tool) => tool.name)])]);
  }

  pi.on("session_start", () => {
    conversation = undefined;
  });

  // pi carries on after a hook that throws, so the turn is stopped here, before it starts.
  pi.on("input", async (_event, context) => {
    try {
      prompt = await request("fragments/prompt.xml");
      const { tools = [] } = await post("list", {});
      activate(
        tools,
        pi.getActiveTools().filter((name) => !ours.has(name)),
      );
      return { action: "continue" };
    } catch (error) {
      const message = `The skills profile could not be fetched, so nothing was sent to the model: ${error}`;
      if (context.hasUI) {
        context.ui.notify(message, "error");
      } else {
        console.error(message);
        process.exitCode = 1;
      }
      return { action: "handled" };
    }
  });

  pi.on("before_agent_start", (event) => ({ systemPrompt: `${event.systemPrompt}\n\n${prompt}` }));
}
