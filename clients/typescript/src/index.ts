// A client for durafs.
//
//   client.ts      connect, the workspaces as a whole, and tokens; events.ts has their events
//   tree.ts        a branch or a snapshot and its history, with search.ts, review.ts, run.ts, output.ts and tools.ts
//   files.ts       the methods of node:fs/promises, done by content.ts, entries.ts, copy.ts, glob.ts and lookup.ts
//   api.ts         the routes, typed by wire.ts, which is generated
//   transport.ts   what is sent again; endpoints.ts says where to, turns.ts when, exchange.ts makes one try, and upload.ts keeps its body
//   adapters/      one file for each agent framework, each with an import path of its own
export { connect } from "./client.js";
export { DurafsError } from "./errors.js";
export { Dirent, Stats } from "./stats.js";
export { toBytes } from "./text.js";

export type { Abortable, Schema } from "./api.js";
export type { Client, CreateOptions, TokenOptions, Tokens } from "./client.js";
export type { ChangeOptions, WriteOptions } from "./content.js";
export type { CpOptions } from "./copy.js";
export type { ConnectOptions } from "./endpoints.js";
export type { MkdirOptions, RmOptions } from "./entries.js";
export type { EventOptions, WorkspaceEvent } from "./events.js";
export type { GlobOptions, ReaddirOptions, ReadOptions, ReadStreamOptions, WriteStreamOptions } from "./files.js";
export type { Output } from "./output.js";
export type { ApplyOptions, CompareOptions, ReviewOptions, Selection } from "./review.js";
export type { ExecOptions, Run, RunRecord, RunResult } from "./run.js";
export type { FindOptions, GrepOptions } from "./search.js";
export type { Path } from "./text.js";
export type { Tool, ToolContent, ToolOptions, ToolResult } from "./tools.js";
export type { EditOptions, ExportOptions, HistoryOptions, ImportOptions, Tree } from "./tree.js";
export type { Data } from "./upload.js";
export type { WriteStream } from "./write-stream.js";
