import type { Abortable, Schema, TreeApi } from "./api.js";
import { namesOf } from "./lookup.js";
import { type Path, toWire } from "./text.js";
import type { HistoryOptions, Tree } from "./tree.js";

type Side = "from" | "into";

/** Which of a tree's changes are meant. */
export interface Selection extends Abortable {
  /** The branch that they are for. The default is the one that the tree came from. */
  into?: Tree | string;
  /** Only these, with what lies under them. It must not be empty. */
  paths?: readonly Path[];
  /** Leaves out what lies under the paths. */
  exact?: boolean;
  /** Includes what git ignores. */
  all?: boolean;
  /** An earlier review's. If the changes are no longer those, the call fails with ESTALE. */
  version?: string;
}

export interface CompareOptions extends Selection {
  /** Another tree to compare with, in place of the one that this was forked from. */
  against?: Tree | string;
}

export interface ReviewOptions extends CompareOptions {
  /** Gives each file its patch. */
  patches?: boolean;
  /** Counts no lines, which is quicker. */
  namesOnly?: boolean;
  /** Gives one page of at most this many files. */
  limit?: number;
  /** The last page's `next`. */
  cursor?: string;
}

export interface ApplyOptions extends Selection, HistoryOptions {
  dryRun?: boolean;
  /** Applies with both sides of each conflict in the file. */
  markers?: boolean;
  /** The side that wins the lines in conflict. */
  prefer?: Side;
  /** The side that wins each conflict, by its id. */
  choices?: Readonly<Record<string, Side>>;
}

type SelectionQuery = Pick<Selection, "exact" | "all" | "version"> & { into?: string; path?: string[] };

export function selection({ into, paths, exact, all, version }: Selection): SelectionQuery {
  return { into: into?.toString(), path: namesOf(paths), exact, all, version };
}

export function comparison(options: CompareOptions): SelectionQuery & { against?: string } {
  return { ...selection(options), against: options.against?.toString() };
}

export async function review(api: TreeApi, options: ReviewOptions): Promise<Schema<"Review">> {
  const { patches, namesOnly, limit, cursor, signal } = options;
  return api.json("GET /review", { query: { ...comparison(options), patches, names_only: namesOnly, limit, cursor }, signal });
}

export async function apply(api: TreeApi, options: ApplyOptions): Promise<Schema<"Applied">> {
  const { dryRun, markers, prefer, choices, replicated, signal } = options;
  const { path, ...query } = selection(options);
  return api.json("POST /apply", { query: { ...query, dry_run: dryRun, markers, prefer, replicated }, json: { paths: path?.map(toWire), choices }, signal });
}
