// The tools of durafs's MCP server, for the Vercel AI SDK.
import { jsonSchema, tool, type Tool as AiTool, type ToolSet } from "ai";
import type { Tool, ToolContent, ToolOptions, Tree } from "../index.js";

/** Gives a tree's tools, for the option `tools` of `generateText`, `streamText` or an agent. */
export async function createTools(tree: Tree, options?: ToolOptions): Promise<ToolSet> {
  const tools = await tree.tools(options);
  return Object.fromEntries(tools.map((offered) => [offered.name, adapt(offered)]));
}

function adapt({ title, description, inputSchema, call }: Tool): AiTool<unknown, string | ToolContent[]> {
  return tool({
    title,
    description,
    // The daemon checks the arguments, and its errors name the right ones.
    inputSchema: jsonSchema(inputSchema),
    async execute(input, { abortSignal }): Promise<string | ToolContent[]> {
      const { content, text, isError } = await call(input, { signal: abortSignal });
      // The SDK gives the model what a tool throws, marked as an error.
      if (isError) throw new Error(text);
      return content.every((part) => part.type === "text") ? text : content;
    },
    toModelOutput({ output }) {
      if (typeof output === "string") return { type: "text", value: output };
      const value = output.map((part) => (part.type === "text" ? part : { type: "image-data" as const, data: part.data, mediaType: part.mimeType }));
      return { type: "content", value };
    },
  });
}
