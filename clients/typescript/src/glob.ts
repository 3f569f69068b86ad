// Patterns as Node's glob reads them. The daemon's own differ: there a star matches a leading dot, and a lone name any depth.
import { badArgument, hasCode } from "./errors.js";
import { type Context, join, lookUp } from "./lookup.js";
import type { Info } from "./stats.js";

const MAX_ALTERNATIVES = 1024;
const WILD = /[*?[\\]/;

/** Gives each node that matches, once, with its path from cwd. */
export async function* glob(context: Context, patterns: readonly string[], cwd: string, exclude: readonly string[]): AsyncGenerator<[string, Info], undefined> {
  const seen = new Set<string>();
  const excluded = exclude.flatMap(expandBraces).map((pattern) => compile(namesOf(pattern)));
  for (const pattern of patterns.flatMap(expandBraces)) {
    for await (const [path, info] of search(context, pattern, cwd)) {
      const names = namesOf(path);
      if (seen.has(path) || excluded.some((matches) => names.some((_, i) => matches(names.slice(0, i + 1))))) continue;
      seen.add(path);
      yield [path, info];
    }
  }
}

function namesOf(path: string): string[] {
  return path.split("/").filter((name) => name !== "" && name !== ".");
}

async function* search(context: Context, pattern: string, cwd: string): AsyncGenerator<[string, Info], undefined> {
  const names = namesOf(pattern);
  const firstWild = names.findIndex((name) => WILD.test(name));
  const wild = firstWild < 0 ? [] : names.splice(firstWild);
  const shown = (pattern.startsWith("/") ? "/" : "") + names.join("/");
  const top = pattern.startsWith("/") ? shown : join(cwd, shown);
  const fits = (info: Info): boolean => !pattern.endsWith("/") || info.type === "dir";
  const matches = compile(wild);
  try {
    const itself = pattern !== "" && matches([]) ? await lookUp(context, top, false) : undefined;
    if (itself && fits(itself)) yield [shown || ".", itself];
    if (wild.length === 0) return;

    const path = join(top, "");
    const last = wild.at(-1) ?? "";
    const query = { path, name: /[?[\\]/.test(last) || last === "**" ? undefined : last, max_depth: wild.includes("**") ? undefined : wild.length };
    for await (const info of context.api.lines("GET /find", { query, signal: context.signal })) {
      const below = namesOf(info.path).slice(namesOf(path).length);
      if (below.length > 0 && matches(below) && fits(info)) yield [shown ? join(shown, below.join("/")) : below.join("/"), info];
    }
  } catch (error) {
    if (!hasCode(error, "ENOTDIR") && !(hasCode(error, "ENOENT") && error.missing === "file")) throw error;
  }
}

function expandBraces(pattern: string): string[] {
  const done: string[] = [];
  const pending = [pattern];
  for (let next = pending.pop(); next !== undefined; next = pending.pop()) {
    const group = /(?<!\\)\{([^{},]*,[^{}]*)\}/.exec(next);
    if (!group) done.push(next);
    const [before, after] = group ? [next.slice(0, group.index), next.slice(group.index + group[0].length)] : ["", ""];
    for (const choice of group?.[1]?.split(",").reverse() ?? []) pending.push(before + choice + after);
    if (done.length + pending.length > MAX_ALTERNATIVES) throw badArgument(`the braces of a pattern may give at most ${MAX_ALTERNATIVES} alternatives`);
  }
  return done;
}

/** A part of a pattern: it matches one item, or with `repeats` any number of them. */
interface Step {
  repeats: boolean;
  accepts: (item: string) => boolean;
}

/** Follows all the ways to match at once, so that no pattern takes longer than its length times the input's. */
function run(steps: Step[], items: Iterable<string>): boolean {
  const withSkips = (reached: Set<number>): Set<number> => {
    for (const at of reached) if (steps[at]?.repeats) reached.add(at + 1);
    return reached;
  };
  let reached = withSkips(new Set([0]));
  for (const item of items) {
    const accepted = [...reached].filter((at) => steps[at]?.accepts(item));
    reached = withSkips(new Set(accepted.map((at) => (steps[at]?.repeats ? at : at + 1))));
  }
  return reached.has(steps.length);
}

function compile(pattern: string[]): (names: string[]) => boolean {
  const steps = pattern.map((part): Step => {
    if (part === "**") return { repeats: true, accepts: (name) => !name.startsWith(".") };
    const characters = (part.match(/\[[!^]?\]?[^\]]*\]|\\?./gsu) ?? []).map(characterStep);
    return { repeats: false, accepts: (name) => (part.startsWith(".") || !name.startsWith(".")) && run(characters, name) };
  });
  return (names) => run(steps, names);
}

function characterStep(token: string): Step {
  if (token === "*" || token === "?") return { repeats: token === "*", accepts: () => true };
  const [, negated, members] = /^\[([!^]?)(.+)\]$/su.exec(token) ?? [];
  if (members === undefined) return { repeats: false, accepts: (character) => character === token.replace(/^\\(?=.)/su, "") };
  const ranges = [...members.matchAll(/(.)(?:-(.))?/gsu)];
  return { repeats: false, accepts: (character) => ranges.some(([, low = "", high = low]) => low <= character && character <= high) === !negated };
}
