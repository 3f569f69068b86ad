// Prints src/durafs/types.py, made by quicktype from the OpenAPI file on standard input.
import { readFileSync } from "node:fs";
import { InputData, JSONSchemaInput, PythonRenderer, PythonTargetLanguage, funPrefixNamer, getOptionValues, pythonOptions, quicktype } from "quicktype-core";
import { parse } from "yaml";

// The answers that the client gives to its callers. What they refer to comes with them.
const answers = [
  "Applied", "Backend", "Branch", "Change", "Checkpoint", "DeletedWorkspace", "Difference", "Edited", "Event", "Identity", "Imported",
  "Info", "LogEntry", "Match", "Merged", "Properties", "Reverted", "Review", "ReviewSummary", "Run", "Summary", "Token", "WorkspaceStatus",
];

// An enum becomes a Literal, so that a value from a newer daemon passes, and a field keeps its name on the wire.
class Renderer extends PythonRenderer {
  pythonType(type, ...rest) {
    if (type.kind !== "enum") return super.pythonType(type, ...rest);
    return [this.withTyping("Literal"), JSON.stringify([...type.cases])];
  }
  emitEnum() {}
  emitClass(type) {
    if (type !== this.topLevels.get("Answers")) super.emitClass(type); // That one only holds the others together.
  }
  forbiddenForObjectProperties() {
    return { names: [], includeGlobalForbidden: false };
  }
  namerForObjectProperty() {
    return funPrefixNamer("property", (name) => (name === "from" ? "from_" : name));
  }
}

class Language extends PythonTargetLanguage {
  makeRenderer(context, options) {
    return new Renderer(this, context, getOptionValues(pythonOptions, options));
  }
}

// JSON Schema has no `nullable`, and takes an object to allow any other field.
function toJSONSchema(_key, node) {
  if (node?.nullable && node.type) return { ...node, type: [node.type, "null"] };
  return node?.type === "object" ? { additionalProperties: false, ...node } : node;
}

const { schemas } = parse(readFileSync(0, "utf8")).components;
schemas.Text = { type: "string" }; // The client decodes it, with surrogates for bytes that are not UTF-8.
for (const [name, schema] of Object.entries(schemas)) schema.title = name;

const input = new JSONSchemaInput(undefined);
const properties = Object.fromEntries(answers.map((name) => [name, { $ref: `#/components/schemas/${name}` }]));
await input.addSource({ name: "Answers", schema: JSON.stringify({ type: "object", properties, components: { schemas } }, toJSONSchema) });
const inputData = new InputData();
inputData.addInput(input);
const { lines } = await quicktype({ inputData, lang: new Language(), combineClasses: false, leadingComments: [] });
console.log('"""The daemon\'s answers. Generated from the OpenAPI file by tools/generate.py: do not edit."""');
console.log(lines.join("\n"));
