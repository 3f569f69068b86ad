// The tools of durafs's MCP server, for the OpenAI Agents SDK.
import { tool, type Tool as AgentTool, type ToolInputParameters, type ToolOutputImage, type ToolOutputText } from "@openai/agents-core";
import type { Tool, ToolContent, ToolOptions, Tree } from "../index.js";

type StrictSchema = Extract<ToolInputParameters, { additionalProperties: false }>;

/** Gives a tree's tools, for the option `tools` of an `Agent`. */
export async function createTools<Context = unknown>(tree: Tree, options?: ToolOptions): Promise<AgentTool<Context>[]> {
  const tools = await tree.tools(options);
  return tools.map(adapt<Context>);
}

function adapt<Context>({ name, description, inputSchema, call }: Tool): AgentTool<Context> {
  return tool<StrictSchema, Context>({
    name,
    description,
    // Strict mode has no optional arguments. The SDK offers each as one that may be null, and drops those nulls from a call.
    strict: true,
    parameters: inputSchema as StrictSchema,
    async execute(input, _context, details) {
      const { content, text, isError } = await call(input, { signal: details?.signal });
      if (isError) throw new Error(text);
      return content.every((part) => part.type === "text") ? text : content.map(outputOf);
    },
    // The API cannot mark a result as an error, and the SDK's own text would hide the cause.
    errorFunction: (_context, error) => `Error: ${error instanceof Error ? error.message : String(error)}`,
  });
}

function outputOf(part: ToolContent): ToolOutputText | ToolOutputImage {
  return part.type === "text" ? part : { type: "image", image: { data: part.data, mediaType: part.mimeType } };
}
