// A pi extension that runs one stage from its context pack. Only the pack and what follows it reach the model, and the
// stage ends through `submit_result`. Add `-e examples/pi/profile.ts` before it for the profile's tools.
//
//   SKILLKILN_PACK=stage.json SKILLKILN_RESULT=result.json pi -e examples/pi/pack.ts -p "Begin."
//
// An accepted result is saved with its receipt, `result.json.receipt`. Without one, pi exits with status 1.

import { rename, rm, writeFile } from "node:fs/promises";
import type { ExtensionAPI } from "@earendil-works/pi-coding-agent";

export default function (pi: ExtensionAPI): void {
  const {
    SKILLKILN_BIN: program = "skillkiln",
    SKILLKILN_PACK: record = "",
    SKILLKILN_RESULT: result = "result.json",
  } = process.env;
  let pack = "";
  let started: number | undefined;
  let accepted = false;

  /** What skillkiln prints. If it refuses, its reasons are thrown. */
  async function skillkiln(...args: string[]): Promise<string> {
    const { code, killed, stdout, stderr } = await pi.exec(program, args, { timeout: 120_000 });
    if (code !== 0 || killed) throw new Error(stderr || `${program} failed`);
    return stdout;
  }

  pi.registerTool({
    name: "submit_result",
    label: "Submit result",
    description: "End the stage with its result. If the result is refused, correct it and submit it again.",
    parameters: {
      type: "object",
      properties: { result: { description: "The JSON that the contract describes." } },
      required: ["result"],
    },
    executionMode: "sequential",
    async execute(_id, parameters) {
      const draft = `${result}.draft`;
      await writeFile(draft, JSON.stringify((parameters as { result: unknown }).result));
      try {
        const receipt = await skillkiln("accept", "--pack", record, draft);
        await rename(draft, result);
        await writeFile(`${result}.receipt`, receipt);
      } finally {
        await rm(draft, { force: true });
      }
      accepted = true;
      process.exitCode = 0;
      return { content: [{ type: "text", text: "Accepted." }], details: undefined, terminate: true };
    },
  });

  // Rebuilt for every turn, so that an input that has drifted stops the stage.
  pi.on("input", async (_event, context) => {
    try {
      if (accepted) throw new Error("its result has been accepted");
      process.exitCode = 1;
      pack = await skillkiln("pack", "--from", record);
      started ??= Date.now();
      return { action: "continue" };
    } catch (error) {
      const message = `The stage cannot go on: ${error}`;
      if (context.hasUI) context.ui.notify(message, "error");
      else console.error(message);
      return { action: "handled" };
    }
  });

  pi.on("before_agent_start", () => ({ systemPrompt: pack }));
  pi.on("context", (event) => ({
    messages: event.messages.filter((message) => message.timestamp >= (started ?? Infinity)),
  }));
  pi.on("tool_call", () => (accepted ? { block: true, reason: "The stage has ended.", terminate: true } : undefined));
}
