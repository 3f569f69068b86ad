openapi: 3.0.3
info:
  title: durafs
  version: "1"
  description: >-
    The routes that `durafs serve --listen` offers over TCP. A change is on disk when it is answered. If an answer
    fails after it has begun, the connection is broken.
security:
  - token: []
paths:
  /health:
    get:
      operationId: health
      summary: Whether the daemon serves. It needs no token.
      security: []
      responses:
        "200":
          description: Done.
          content: {application/json: {schema: {$ref: "#/components/schemas/Health"}}}
        default: {$ref: "#/components/responses/Error"}
  /metrics:
    get:
      operationId: metrics
      summary: Metrics for Prometheus.
      responses:
        "200":
          description: Done.
          content: {text/plain: {schema: {type: string, format: binary}}}
        default: {$ref: "#/components/responses/Error"}
  /v1/openapi.yaml:
    get:
      operationId: openapi
      summary: This file.
      responses:
        "200":
          description: Done.
          content: {application/yaml: {schema: {type: string, format: binary}}}
        default: {$ref: "#/components/responses/Error"}
  /v1/hello:
    get:
      operationId: hello
      summary: The daemon's version.
      responses:
        "200":
          description: Done.
          content: {application/json: {schema: {$ref: "#/components/schemas/Hello"}}}
        default: {$ref: "#/components/responses/Error"}
  /v1/status:
    get:
      operationId: status
      summary: The daemon, and the open workspaces that the token covers.
      responses:
        "200":
          description: Done.
          content: {application/json: {schema: {$ref: "#/components/schemas/Status"}}}
        default: {$ref: "#/components/responses/Error"}
  /v1/workspaces:
    get:
      operationId: listWorkspaces
      summary: The workspaces that the token covers.
      responses:
        "200":
          description: Done.
          content: {application/json: {schema: {type: array, items: {$ref: "#/components/schemas/Summary"}}}}
        default: {$ref: "#/components/responses/Error"}
  /v1/workspaces/{ws}:
    parameters: [{$ref: "#/components/parameters/ws"}]
    get:
      operationId: describe
      summary: A tree's sizes, and its workspace's revision and rows.
      responses:
        "200":
          description: Done.
          content: {application/json: {schema: {$ref: "#/components/schemas/WorkspaceStatus"}}}
        default: {$ref: "#/components/responses/Error"}
    delete:
      operationId: delete
      summary: Delete a workspace, a branch or a snapshot. Only a branch can be brought back.
      responses:
        "204": {description: "Done, and on disk."}
        default: {$ref: "#/components/responses/Error"}
  /v1/workspaces/{ws}/locate:
    parameters: [{$ref: "#/components/parameters/ws"}]
    get:
      operationId: locate
      summary: A workspace's entry in the list, without opening it.
      responses:
        "200":
          description: Done.
          content: {application/json: {schema: {$ref: "#/components/schemas/Summary"}}}
        default: {$ref: "#/components/responses/Error"}
  /v1/workspaces/{ws}/check:
    parameters: [{$ref: "#/components/parameters/ws"}]
    post:
      operationId: check
      summary: Verify the structure and every hash.
      responses:
        "200":
          description: Done.
          content: {application/json: {schema: {$ref: "#/components/schemas/CheckReport"}}}
        default: {$ref: "#/components/responses/Error"}
  /v1/workspaces/{ws}/gc:
    parameters: [{$ref: "#/components/parameters/ws"}]
    post:
      operationId: gc
      summary: Free unused content and shrink the file. Deleted branches are then gone for good.
      parameters:
        - {name: checkpoints, in: query, schema: {type: boolean}, description: "Delete all checkpoints first."}
      responses:
        "200":
          description: Done.
          content: {application/json: {schema: {$ref: "#/components/schemas/Collected"}}}
        default: {$ref: "#/components/responses/Error"}
  /v1/workspaces/{ws}/quota:
    parameters: [{$ref: "#/components/parameters/ws"}]
    get:
      operationId: quota
      summary: Say how much the workspace may take, and how much it does. No token can set the quota.
      responses:
        "200":
          description: Done.
          content: {application/json: {schema: {$ref: "#/components/schemas/Quota"}}}
        default: {$ref: "#/components/responses/Error"}
  /v1/workspaces/{ws}/flush:
    parameters: [{$ref: "#/components/parameters/ws"}]
    post:
      operationId: flush
      summary: Wait until the replica's bucket has every change that the lease's holder has.
      responses:
        "200":
          description: Done.
          content: {application/json: {schema: {$ref: "#/components/schemas/Replication"}}}
        default: {$ref: "#/components/responses/Error"}
  /v1/workspaces/{ws}/replica/check:
    parameters: [{$ref: "#/components/parameters/ws"}]
    post:
      operationId: checkReplica
      summary: Read the whole replica from the bucket, and verify every page.
      responses:
        "200":
          description: Lines of progress. The last has the report, and any damage.
          content: {application/x-ndjson: {schema: {$ref: "#/components/schemas/ReplicaCheckLine"}}}
        default: {$ref: "#/components/responses/Error"}
  /v1/workspaces/{ws}/replica/mend:
    parameters: [{$ref: "#/components/parameters/ws"}]
    post:
      operationId: mendReplica
      summary: Check the replica, and replace its damaged packs and index from the local copy.
      responses:
        "200":
          description: Lines of progress. The last has the report, and any damage.
          content: {application/x-ndjson: {schema: {$ref: "#/components/schemas/ReplicaCheckLine"}}}
        default: {$ref: "#/components/responses/Error"}
  /v1/workspaces/{ws}/import:
    parameters: [{$ref: "#/components/parameters/ws"}]
    post:
      operationId: importTree
      summary: Merge a tar file or a tree stream into a folder.
      parameters:
        - {$ref: "#/components/parameters/replicated"}
        - {$ref: "#/components/parameters/checkpoint"}
        - {name: delete, in: query, schema: {type: boolean}, description: "Then remove what the archive lacks, unless an entry has failed."}
        - {name: path, in: query, schema: {type: string}, description: "The default is the root."}
        - {name: umask, in: query, schema: {type: string}, description: "Octal. The default is 022."}
      requestBody:
        required: true
        content:
          application/x-tar: {schema: {type: string, format: binary}}
          application/vnd.durafs.tree: {schema: {type: string, format: binary}}
      responses:
        "200":
          description: Done.
          content: {application/json: {schema: {$ref: "#/components/schemas/Imported"}}}
        default: {$ref: "#/components/responses/Error"}
  /v1/workspaces/{ws}/export:
    parameters: [{$ref: "#/components/parameters/ws"}]
    get:
      operationId: exportTree
      summary: A folder as a tree stream.
      parameters:
        - {name: path, in: query, schema: {type: string}, description: "The default is the root."}
      responses:
        "200":
          description: Done.
          content: {application/vnd.durafs.tree: {schema: {type: string, format: binary}}}
        default: {$ref: "#/components/responses/Error"}
  /v1/workspaces/{ws}/snapshot:
    parameters: [{$ref: "#/components/parameters/ws"}]
    post:
      operationId: snapshot
      summary: Keep the tree as it is now.
      parameters:
        - {$ref: "#/components/parameters/replicated"}
        - {name: name, in: query, required: true, schema: {type: string}}
      responses:
        "200":
          description: Done.
          content: {application/json: {schema: {$ref: "#/components/schemas/Made"}}}
        default: {$ref: "#/components/responses/Error"}
  /v1/workspaces/{ws}/fork:
    parameters: [{$ref: "#/components/parameters/ws"}]
    post:
      operationId: fork
      summary: Start a branch from the tree.
      parameters:
        - {$ref: "#/components/parameters/replicated"}
        - {name: name, in: query, required: true, schema: {type: string}}
      responses:
        "200":
          description: Done.
          content: {application/json: {schema: {$ref: "#/components/schemas/Made"}}}
        default: {$ref: "#/components/responses/Error"}
  /v1/workspaces/{ws}/log:
    parameters: [{$ref: "#/components/parameters/ws"}]
    get:
      operationId: log
      summary: The branches and snapshots, with their sizes.
      responses:
        "200":
          description: Done.
          content: {application/json: {schema: {type: array, items: {$ref: "#/components/schemas/LogEntry"}}}}
        default: {$ref: "#/components/responses/Error"}
  /v1/workspaces/{ws}/trees:
    parameters: [{$ref: "#/components/parameters/ws"}]
    get:
      operationId: trees
      summary: The selectors of the branches and snapshots.
      responses:
        "200":
          description: Done.
          content: {application/json: {schema: {type: array, items: {type: string}}}}
        default: {$ref: "#/components/responses/Error"}
  /v1/workspaces/{ws}/diff:
    parameters: [{$ref: "#/components/parameters/ws"}]
    get:
      operationId: diff
      summary: What differs from this tree to another.
      parameters:
        - {name: to, in: query, required: true, schema: {type: string}, description: "Another tree, named as ws is."}
      responses:
        "200":
          description: One object on each line.
          content: {application/x-ndjson: {schema: {$ref: "#/components/schemas/Difference"}}}
        default: {$ref: "#/components/responses/Error"}
  /v1/workspaces/{ws}/patch:
    parameters: [{$ref: "#/components/parameters/ws"}]
    get:
      operationId: patch
      summary: What differs from this tree to another, as a patch for git apply.
      parameters:
        - {name: to, in: query, required: true, schema: {type: string}}
      responses:
        "200":
          description: Done.
          content: {application/octet-stream: {schema: {type: string, format: binary}}}
        default: {$ref: "#/components/responses/Error"}
  /v1/workspaces/{ws}/restore:
    parameters: [{$ref: "#/components/parameters/ws"}]
    post:
      operationId: restore
      summary: Make the branch hold what a snapshot does.
      parameters:
        - {$ref: "#/components/parameters/replicated"}
        - {name: snapshot, in: query, required: true, schema: {type: string}}
      responses:
        "200":
          description: Done.
          content: {application/json: {schema: {$ref: "#/components/schemas/Restored"}}}
        default: {$ref: "#/components/responses/Error"}
  /v1/workspaces/{ws}/merge:
    parameters: [{$ref: "#/components/parameters/ws"}]
    post:
      operationId: merge
      summary: Bring another tree's changes into the branch.
      parameters:
        - {$ref: "#/components/parameters/replicated"}
        - {name: from, in: query, required: true, schema: {type: string}, description: "Another tree, named as ws is."}
        - {name: prefer, in: query, schema: {type: string, enum: [from, into]}}
      responses:
        "200":
          description: Done.
          content: {application/json: {schema: {$ref: "#/components/schemas/Merged"}}}
        default: {$ref: "#/components/responses/Error"}
  /v1/workspaces/{ws}/branches:
    parameters: [{$ref: "#/components/parameters/ws"}]
    get:
      operationId: branches
      summary: List the branches other than main, each with its last run and the size of its work.
      responses:
        "200":
          description: Done.
          content: {application/json: {schema: {type: array, items: {$ref: "#/components/schemas/Branch"}}}}
        default: {$ref: "#/components/responses/Error"}
  /v1/workspaces/{ws}/origin:
    parameters: [{$ref: "#/components/parameters/ws"}]
    get:
      operationId: origin
      summary: Name the branch that the tree came from.
      responses:
        "200":
          description: Done.
          content: {application/json: {schema: {$ref: "#/components/schemas/Origin"}}}
        default: {$ref: "#/components/responses/Error"}
  /v1/workspaces/{ws}/review:
    parameters: [{$ref: "#/components/parameters/ws"}]
    get:
      operationId: review
      summary: List what the tree has changed since it was forked or last applied.
      parameters:
        - {$ref: "#/components/parameters/into"}
        - {$ref: "#/components/parameters/paths"}
        - {$ref: "#/components/parameters/all"}
        - {name: patches, in: query, schema: {type: boolean}, description: "Give each file its patch, up to 32 MiB in all."}
      responses:
        "200":
          description: Done.
          content: {application/json: {schema: {$ref: "#/components/schemas/Review"}}}
        default: {$ref: "#/components/responses/Error"}
  /v1/workspaces/{ws}/review/patch:
    parameters: [{$ref: "#/components/parameters/ws"}]
    get:
      operationId: reviewPatch
      summary: The same, as a patch for git apply.
      parameters:
        - {$ref: "#/components/parameters/into"}
        - {$ref: "#/components/parameters/paths"}
        - {$ref: "#/components/parameters/all"}
        - {name: brief, in: query, schema: {type: boolean}, description: "Only name a binary file."}
      responses:
        "200":
          description: Done.
          content: {application/octet-stream: {schema: {type: string, format: binary}}}
        default: {$ref: "#/components/responses/Error"}
  /v1/workspaces/{ws}/apply:
    parameters: [{$ref: "#/components/parameters/ws"}]
    post:
      operationId: apply
      summary: Bring those changes into a branch, all or none. Conflicts are in the answer.
      parameters:
        - {$ref: "#/components/parameters/replicated"}
        - {$ref: "#/components/parameters/into"}
        - {$ref: "#/components/parameters/paths"}
        - {$ref: "#/components/parameters/all"}
        - {name: dry_run, in: query, schema: {type: boolean}, description: "Change nothing."}
        - {name: markers, in: query, schema: {type: boolean}, description: "Apply with both sides of each conflict."}
        - {name: prefer, in: query, schema: {type: string, enum: [from, into]}, description: "The side that wins the lines in conflict."}
      responses:
        "200":
          description: Done.
          content: {application/json: {schema: {$ref: "#/components/schemas/Applied"}}}
        default: {$ref: "#/components/responses/Error"}
  /v1/workspaces/{ws}/checkpoints:
    parameters: [{$ref: "#/components/parameters/ws"}]
    get:
      operationId: checkpoints
      summary: List the branch's checkpoints, newest first.
      responses:
        "200":
          description: Done.
          content: {application/json: {schema: {type: array, items: {$ref: "#/components/schemas/Checkpoint"}}}}
        default: {$ref: "#/components/responses/Error"}
  /v1/workspaces/{ws}/undo:
    parameters: [{$ref: "#/components/parameters/ws"}]
    post:
      operationId: undo
      summary: Take the branch, or some of its paths, back one step. A deleted branch is brought back.
      parameters:
        - {$ref: "#/components/parameters/replicated"}
        - {$ref: "#/components/parameters/paths"}
      responses:
        "200":
          description: Done.
          content: {application/json: {schema: {$ref: "#/components/schemas/Reverted"}}}
        default: {$ref: "#/components/responses/Error"}
  /v1/workspaces/{ws}/redo:
    parameters: [{$ref: "#/components/parameters/ws"}]
    post:
      operationId: redo
      summary: Undo the branch's last undo.
      parameters:
        - {$ref: "#/components/parameters/replicated"}
      responses:
        "200":
          description: Done.
          content: {application/json: {schema: {$ref: "#/components/schemas/Reverted"}}}
        default: {$ref: "#/components/responses/Error"}
  /v1/workspaces/{ws}/restore/paths:
    parameters: [{$ref: "#/components/parameters/ws"}]
    post:
      operationId: restorePaths
      summary: Make some paths of the branch hold what they do in a snapshot or a checkpoint.
      parameters:
        - {$ref: "#/components/parameters/replicated"}
        - {name: snapshot, in: query, required: true, schema: {type: string}}
        - {name: path, in: query, required: true, schema: {type: array, items: {type: string}}, description: "It may repeat."}
      responses:
        "200":
          description: Done.
          content: {application/json: {schema: {$ref: "#/components/schemas/Reverted"}}}
        default: {$ref: "#/components/responses/Error"}
  /v1/workspaces/{ws}/deleted:
    parameters: [{$ref: "#/components/parameters/ws"}]
    get:
      operationId: deleted
      summary: List the deleted branches that can be brought back.
      responses:
        "200":
          description: Done.
          content: {application/json: {schema: {type: array, items: {$ref: "#/components/schemas/DeletedBranch"}}}}
        default: {$ref: "#/components/responses/Error"}
  /v1/workspaces/{ws}/undelete:
    parameters: [{$ref: "#/components/parameters/ws"}]
    post:
      operationId: undelete
      summary: Bring back the last deleted branch of this name.
      parameters:
        - {$ref: "#/components/parameters/replicated"}
        - {name: as, in: query, schema: {type: string}, description: "Another name for it."}
      responses:
        "200":
          description: Done.
          content: {application/json: {schema: {$ref: "#/components/schemas/Made"}}}
        default: {$ref: "#/components/responses/Error"}
  /v1/workspaces/{ws}/ls:
    parameters: [{$ref: "#/components/parameters/ws"}]
    get:
      operationId: ls
      summary: List a folder.
      parameters:
        - {name: path, in: query, schema: {type: string}, description: "The default is the root."}
      responses:
        "200":
          description: One object on each line.
          content: {application/x-ndjson: {schema: {$ref: "#/components/schemas/Info"}}}
        default: {$ref: "#/components/responses/Error"}
  /v1/workspaces/{ws}/stat:
    parameters: [{$ref: "#/components/parameters/ws"}]
    get:
      operationId: stat
      summary: Describe a node.
      parameters:
        - {name: path, in: query, required: true, schema: {type: string}}
        - {name: follow, in: query, schema: {type: boolean}}
      responses:
        "200":
          description: Done.
          content: {application/json: {schema: {$ref: "#/components/schemas/Info"}}}
        default: {$ref: "#/components/responses/Error"}
  /v1/workspaces/{ws}/find:
    parameters: [{$ref: "#/components/parameters/ws"}]
    get:
      operationId: find
      summary: List a tree by name and type.
      parameters:
        - {name: path, in: query, schema: {type: string}, description: "The default is the root."}
        - {name: name, in: query, schema: {type: string}, description: "A pattern for the last name, with *, ? and [...]."}
        - {name: glob, in: query, schema: {type: string}, description: "As name, with {a,b} and ** too. With a slash it matches the whole path, from path or from the root."}
        - {name: type, in: query, schema: {type: string}}
        - {name: max_depth, in: query, schema: {type: integer}}
        - {name: gitignore, in: query, schema: {type: boolean}, description: "Leave out .git, and what .gitignore files and .git/info/exclude match below path."}
      responses:
        "200":
          description: One object on each line.
          content: {application/x-ndjson: {schema: {$ref: "#/components/schemas/Info"}}}
        default: {$ref: "#/components/responses/Error"}
  /v1/workspaces/{ws}/grep:
    parameters: [{$ref: "#/components/parameters/ws"}]
    get:
      operationId: grep
      summary: Search contents.
      parameters:
        - {name: pattern, in: query, schema: {type: string}, description: "RE2."}
        - {name: path, in: query, schema: {type: string}, description: "The default is the root."}
        - {name: fixed, in: query, schema: {type: boolean}}
        - {name: ignore_case, in: query, schema: {type: boolean}}
        - {name: name, in: query, schema: {type: string}, description: "A pattern for the last name, with *, ? and [...]."}
        - {name: glob, in: query, schema: {type: string}, description: "As name, with {a,b} and ** too. With a slash it matches the whole path, from path or from the root."}
        - {name: type, in: query, schema: {type: array, items: {type: string}}, description: "Only files of these types, such as go or ts. It may be repeated."}
        - {name: gitignore, in: query, schema: {type: boolean}, description: "Leave out .git, and what .gitignore files and .git/info/exclude match below path."}
        - {name: max_count, in: query, schema: {type: integer}}
        - {name: context, in: query, schema: {type: integer}, description: "How many lines to give on each side of a match."}
        - {name: before, in: query, schema: {type: integer}, description: "How many to give before it. The default is context."}
        - {name: after, in: query, schema: {type: integer}, description: "How many to give after it. The default is context."}
      responses:
        "200":
          description: One object on each line.
          content: {application/x-ndjson: {schema: {$ref: "#/components/schemas/Match"}}}
        default: {$ref: "#/components/responses/Error"}
  /v1/workspaces/{ws}/file:
    parameters: [{$ref: "#/components/parameters/ws"}]
    get:
      operationId: readFile
      summary: Read a file, or a range of it.
      description: The answer is the file as it was at one instant, which its ETag names. To resume a download, send that tag in If-Range.
      parameters:
        - {name: path, in: query, required: true, schema: {type: string}}
        - {name: offset, in: query, schema: {type: integer}}
        - {name: length, in: query, schema: {type: integer}}
        - {name: Range, in: header, schema: {type: string}}
        - {name: If-Range, in: header, schema: {type: string}}
      responses:
        "200":
          description: Done.
          content: {application/octet-stream: {schema: {type: string, format: binary}}}
        "206":
          description: The range.
          content: {application/octet-stream: {schema: {type: string, format: binary}}}
        "416": {description: The range lies outside the file.}
        default: {$ref: "#/components/responses/Error"}
    put:
      operationId: writeFile
      summary: Give a file new content in one step. It makes missing folders, and the workspace.
      parameters:
        - {$ref: "#/components/parameters/replicated"}
        - {$ref: "#/components/parameters/checkpoint"}
        - {name: path, in: query, required: true, schema: {type: string}}
        - {name: mode, in: query, schema: {type: string}, description: "Octal."}
        - {name: umask, in: query, schema: {type: string}, description: "Octal. The default is 022."}
      requestBody:
        required: true
        content:
          application/octet-stream: {schema: {type: string, format: binary}}
      responses:
        "200":
          description: Done.
          content: {application/json: {schema: {$ref: "#/components/schemas/Info"}}}
        default: {$ref: "#/components/responses/Error"}
    delete:
      operationId: remove
      summary: Remove a file or a folder.
      parameters:
        - {$ref: "#/components/parameters/replicated"}
        - {$ref: "#/components/parameters/checkpoint"}
        - {name: path, in: query, required: true, schema: {type: string}}
        - {name: recursive, in: query, schema: {type: boolean}}
      responses:
        "204": {description: "Done, and on disk."}
        default: {$ref: "#/components/responses/Error"}
  /v1/workspaces/{ws}/mkdir:
    parameters: [{$ref: "#/components/parameters/ws"}]
    post:
      operationId: mkdir
      summary: Make a folder.
      parameters:
        - {$ref: "#/components/parameters/replicated"}
        - {$ref: "#/components/parameters/checkpoint"}
        - {name: path, in: query, required: true, schema: {type: string}}
        - {name: parents, in: query, schema: {type: boolean}}
        - {name: umask, in: query, schema: {type: string}, description: "Octal. The default is 022."}
      responses:
        "204": {description: "Done, and on disk."}
        default: {$ref: "#/components/responses/Error"}
  /v1/workspaces/{ws}/edit:
    parameters: [{$ref: "#/components/parameters/ws"}]
    post:
      operationId: edit
      summary: Replace the one occurrence of some text, in one step. With none or several, the code is invalid, and the message has a hint.
      parameters:
        - {$ref: "#/components/parameters/replicated"}
        - {$ref: "#/components/parameters/checkpoint"}
        - {name: path, in: query, required: true, schema: {type: string}}
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: "#/components/schemas/Replacement"}}}
      responses:
        "200":
          description: Done, and on disk.
          content: {application/json: {schema: {$ref: "#/components/schemas/Edited"}}}
        default: {$ref: "#/components/responses/Error"}
  /v1/workspaces/{ws}/mv:
    parameters: [{$ref: "#/components/parameters/ws"}]
    post:
      operationId: move
      summary: Rename.
      parameters:
        - {$ref: "#/components/parameters/replicated"}
        - {$ref: "#/components/parameters/checkpoint"}
        - {name: path, in: query, required: true, schema: {type: string}}
        - {name: to, in: query, required: true, schema: {type: string}}
        - {name: no_replace, in: query, schema: {type: boolean}}
      responses:
        "204": {description: "Done, and on disk."}
        default: {$ref: "#/components/responses/Error"}
  /v1/workspaces/{ws}/mcp:
    parameters: [{$ref: "#/components/parameters/ws"}]
    post:
      operationId: mcp
      summary: The Model Context Protocol's streamable HTTP, with the tools that the token allows. Use an MCP client.
      requestBody:
        required: true
        content: {application/json: {schema: {type: object}}}
      responses:
        "200":
          description: The answer to a JSON-RPC request.
          content: {text/event-stream: {schema: {type: string}}}
        "202": {description: "A notification was accepted."}
        default: {$ref: "#/components/responses/Error"}
  /v1/workspaces/{ws}/changes:
    parameters: [{$ref: "#/components/parameters/ws"}]
    get:
      operationId: changes
      summary: The paths that have changed, each folder before what it holds, and then a checkpoint.
      parameters:
        - {name: since, in: query, schema: {type: string}, description: "A checkpoint's rev, or now. The default, 0, lists every path."}
        - {name: epoch, in: query, schema: {type: string}, description: "That checkpoint's epoch. With it, a restored backup is noticed."}
        - {name: follow, in: query, schema: {type: boolean}, description: "Go on with each later change."}
      responses:
        "200":
          description: One object on each line.
          content: {application/x-ndjson: {schema: {$ref: "#/components/schemas/Change"}}}
        default: {$ref: "#/components/responses/Error"}
  /v1/workspaces/{ws}/sync/open:
    parameters: [{$ref: "#/components/parameters/ws"}]
    post:
      operationId: syncOpen
      summary: What a mirror may do with the tree.
      parameters:
        - {name: create, in: query, schema: {type: boolean}, description: "Make a missing workspace, if the token may write."}
      responses:
        "200":
          description: Done.
          content: {application/json: {schema: {$ref: "#/components/schemas/Grant"}}}
        default: {$ref: "#/components/responses/Error"}
  /v1/workspaces/{ws}/sync/pull:
    parameters: [{$ref: "#/components/parameters/ws"}]
    post:
      operationId: syncPull
      summary: List changes for a mirror.
      requestBody: {$ref: "#/components/requestBodies/SyncMessage"}
      responses:
        "200": {$ref: "#/components/responses/SyncMessage"}
        default: {$ref: "#/components/responses/Error"}
  /v1/workspaces/{ws}/sync/fetch:
    parameters: [{$ref: "#/components/parameters/ws"}]
    post:
      operationId: syncFetch
      summary: Get chunks for a mirror.
      requestBody: {$ref: "#/components/requestBodies/SyncMessage"}
      responses:
        "200": {$ref: "#/components/responses/SyncMessage"}
        default: {$ref: "#/components/responses/Error"}
  /v1/workspaces/{ws}/sync/wait:
    parameters: [{$ref: "#/components/parameters/ws"}]
    post:
      operationId: syncWait
      summary: Wait up to 25 seconds for a change.
      requestBody: {$ref: "#/components/requestBodies/SyncMessage"}
      responses:
        "200": {$ref: "#/components/responses/SyncMessage"}
        default: {$ref: "#/components/responses/Error"}
  /v1/workspaces/{ws}/sync/push:
    parameters: [{$ref: "#/components/parameters/ws"}]
    post:
      operationId: syncPush
      summary: Take a mirror's changes. It alone needs a token that may write.
      requestBody: {$ref: "#/components/requestBodies/SyncMessage"}
      responses:
        "200": {$ref: "#/components/responses/SyncMessage"}
        default: {$ref: "#/components/responses/Error"}
  /v1/backends:
    get:
      operationId: backends
      summary: The backends that the token may use.
      responses:
        "200":
          description: Done.
          content: {application/json: {schema: {type: array, items: {$ref: "#/components/schemas/Backend"}}}}
        default: {$ref: "#/components/responses/Error"}
  /v1/workspaces/{ws}/exec:
    parameters: [{$ref: "#/components/parameters/ws"}]
    post:
      operationId: exec
      summary: Run code. It goes on if the client goes. Past the limit of runs, the code is EEXEC_BUSY, with status 429.
      parameters:
        - {name: detach, in: query, schema: {type: boolean}, description: "Answer with the first event alone."}
        - {name: save_output, in: query, schema: {type: boolean}, description: "Keep all of the output for a while after the run, and not only the end that its record has."}
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: "#/components/schemas/RunRequest"}}}
      responses:
        "200":
          description: One object on each line.
          content: {application/x-ndjson: {schema: {$ref: "#/components/schemas/RunEvent"}}}
        default: {$ref: "#/components/responses/Error"}
  /v1/workspaces/{ws}/runs:
    parameters: [{$ref: "#/components/parameters/ws"}]
    get:
      operationId: runs
      summary: The runs of the token's backends, on all trees, oldest first.
      responses:
        "200":
          description: Done.
          content: {application/json: {schema: {type: array, items: {$ref: "#/components/schemas/Run"}}}}
        default: {$ref: "#/components/responses/Error"}
  /v1/workspaces/{ws}/runs/{id}:
    parameters: [{$ref: "#/components/parameters/ws"}, {$ref: "#/components/parameters/run"}]
    get:
      operationId: attach
      summary: A run's events, to its end. Of one that has ended, only the last output is kept.
      parameters:
        - {name: offset, in: query, schema: {type: integer, format: int64}, description: "The bytes of output to leave out."}
      responses:
        "200":
          description: One object on each line.
          content: {application/x-ndjson: {schema: {$ref: "#/components/schemas/RunEvent"}}}
        default: {$ref: "#/components/responses/Error"}
  /v1/workspaces/{ws}/runs/{id}/stdin:
    parameters: [{$ref: "#/components/parameters/ws"}, {$ref: "#/components/parameters/run"}]
    post:
      operationId: stdin
      summary: The rest of the standard input of a run with open_stdin. If the body breaks off, the run is cancelled.
      requestBody:
        required: true
        content: {application/octet-stream: {schema: {type: string, format: binary}}}
      responses:
        "204": {description: "The run has read it, or has ended."}
        default: {$ref: "#/components/responses/Error"}
  /v1/workspaces/{ws}/runs/{id}/kill:
    parameters: [{$ref: "#/components/parameters/ws"}, {$ref: "#/components/parameters/run"}]
    post:
      operationId: kill
      summary: Cancel a run, and wait for its end.
      responses:
        "200":
          description: Done.
          content: {application/json: {schema: {$ref: "#/components/schemas/Run"}}}
        default: {$ref: "#/components/responses/Error"}
  /v1/workspaces/{ws}/offers/{backend}:
    parameters: [{$ref: "#/components/parameters/ws"}, {name: backend, in: path, required: true, schema: {type: string}}]
    get:
      operationId: offer
      summary: The WebSocket of `durafs mirror --offer`. Without an upgrade, it only checks the offer.
      responses:
        "204": {description: "The token may offer that backend."}
        default: {$ref: "#/components/responses/Error"}
components:
  securitySchemes:
    token: {type: http, scheme: bearer}
  parameters:
    replicated: {name: replicated, in: query, schema: {type: boolean}, description: "Answer only when the replica's bucket has the change."}
    ws: {name: ws, in: path, required: true, schema: {type: string}, description: "NAME, NAME:BRANCH, NAME@SNAPSHOT or NAME:BRANCH@SNAPSHOT."}
    checkpoint: {name: checkpoint, in: query, schema: {type: string}, description: "Take a checkpoint first, with this cause."}
    into: {name: into, in: query, schema: {type: string}, description: "The branch that the changes are for, named as ws is. The default is the one that the tree came from."}
    paths: {name: path, in: query, schema: {type: array, items: {type: string}}, description: "Only this, with what lies under it. It may repeat."}
    all: {name: all, in: query, schema: {type: boolean}, description: "Include what git ignores."}
    run: {name: id, in: path, required: true, schema: {type: integer, format: int64}}
  requestBodies:
    SyncMessage:
      description: A message of the Go package sync, of 16 MiB at most. A malformed one gets the code refused.
      required: true
      content: {application/octet-stream: {schema: {type: string, format: binary}}}
  responses:
    SyncMessage:
      description: The reply, of 16 MiB at most.
      content: {application/octet-stream: {schema: {type: string, format: binary}}}
    Error:
      description: A failure. Programs act on its code.
      content: {application/json: {schema: {$ref: "#/components/schemas/Error"}}}
  schemas:
    Text:
      description: A string, or an object for bytes that are not UTF-8.
      oneOf:
        - {type: string}
        - {type: object, required: [base64], properties: {base64: {type: string, format: byte}}}
    Error:
      type: object
      required: [code, message]
      properties:
        code: {type: string}
        message: {$ref: "#/components/schemas/Text"}
    Confinement:
      type: object
      required: [name]
      properties:
        name: {type: string}
        gaps: {type: array, items: {type: string}, description: "What it cannot stop."}
    Backend:
      type: object
      required: [id, type, default, read_only, network, timeout, memory_bytes, output_bytes]
      properties:
        id: {type: string}
        type: {type: string, enum: [native, shell, js]}
        default: {type: boolean}
        read_only: {type: boolean}
        network: {type: boolean, description: "Whether it can reach any host."}
        allow_net: {type: array, items: {type: string}, description: "The only domains that a shell backend can reach."}
        timeout: {type: string}
        memory_bytes: {type: integer, format: int64}
        output_bytes: {type: integer, format: int64}
        confinement: {$ref: "#/components/schemas/Confinement"}
        refusal: {type: string, description: "Why it cannot run."}
    RunRequest:
      type: object
      required: [source]
      properties:
        source: {$ref: "#/components/schemas/Text"}
        backend: {type: string}
        input: {description: "Any JSON, for a js module's default export."}
        env: {type: array, items: {$ref: "#/components/schemas/Text"}, description: "NAME=VALUE."}
        stdin: {$ref: "#/components/schemas/Text"}
        open_stdin: {type: boolean, description: "More standard input follows, on its own route."}
        timeout: {type: string, example: 90s, description: "At most the backend's."}
        atomic: {type: boolean}
        shell: {type: string, enum: [sh, bash], description: "What a native backend runs the source with. The default is sh."}
        dir: {allOf: [{$ref: "#/components/schemas/Text"}], description: "The working folder, from the tree's root. Not for a js backend."}
    Run:
      type: object
      required: [id, backend, tree, source, read_only, atomic, confinement, state, started, exit, output_bytes]
      properties:
        id: {type: integer, format: int64}
        backend: {type: string}
        tree: {type: string}
        source: {$ref: "#/components/schemas/Text"}
        read_only: {type: boolean}
        atomic: {type: boolean}
        confinement: {$ref: "#/components/schemas/Confinement"}
        state: {type: string, enum: [running, exited, timed_out, cancelled, failed]}
        started: {type: string, format: date-time}
        ended: {type: string, format: date-time}
        exit: {type: integer, nullable: true}
        error: {$ref: "#/components/schemas/Text"}
        result: {nullable: true, description: "What a js module's default export returned."}
        output_bytes: {type: integer, format: int64}
        branch: {type: string, description: "Has the changes of an atomic run that were not merged."}
        sync_pending: {type: boolean}
        conflicts: {type: array, items: {$ref: "#/components/schemas/Text"}}
    RunEvent:
      type: object
      required: [type]
      properties:
        type: {type: string, enum: [started, output, waiting, ended]}
        run: {$ref: "#/components/schemas/Run"}
        stream: {type: string, enum: [stdout, stderr]}
        offset: {type: integer, format: int64, description: "The bytes of both streams before data."}
        data: {$ref: "#/components/schemas/Text"}
    Health:
      type: object
      required: [status]
      properties:
        status: {type: string, enum: [ok, degraded]}
    Hello:
      type: object
      required: [pid, protocol, version]
      properties:
        pid: {type: integer, format: int64}
        protocol: {type: integer, format: int64}
        version: {type: string}
    Status:
      type: object
      required: [pid, protocol, version, home, socket, started, open, mounts, exports, mirrors]
      properties:
        pid: {type: integer, format: int64}
        protocol: {type: integer, format: int64}
        version: {type: string}
        home: {$ref: "#/components/schemas/Text"}
        socket: {$ref: "#/components/schemas/Text"}
        started: {type: string, format: date-time}
        open: {type: array, items: {$ref: "#/components/schemas/Summary"}}
        mounts: {type: array, maxItems: 0, items: {type: object}}
        exports: {type: array, maxItems: 0, items: {type: object}}
        runs: {type: integer}
        mirrors: {type: array, maxItems: 0, items: {type: object}}
    Summary:
      type: object
      required: [name, path, file_bytes, modified, mounts]
      properties:
        name: {$ref: "#/components/schemas/Text"}
        path: {$ref: "#/components/schemas/Text"}
        file_bytes: {type: integer, format: int64}
        modified: {type: string, format: date-time}
        mounts: {type: array, items: {$ref: "#/components/schemas/Text"}}
        failure: {type: string}
        replica: {$ref: "#/components/schemas/Replication"}
        outdated: {type: string, description: "Why it is open in an older format."}
        upgrade: {$ref: "#/components/schemas/Upgrade"}
    Upgrade:
      type: object
      description: How far the rewriting of a workspace's file in the newest format has got.
      required: [done_bytes, total_bytes]
      properties:
        done_bytes: {type: integer, format: int64}
        total_bytes: {type: integer, format: int64}
    Replication:
      type: object
      required: [state, lag_ms]
      properties:
        state: {type: string, enum: [owned, lapsed, lost, closed]}
        term: {type: integer, format: int64, description: "Grows each time that any daemon opens the workspace."}
        lag_ms: {type: integer, format: int64, description: "The age of the oldest commit that the bucket lacks."}
        failure: {type: string}
    ReplicaCheckLine:
      type: object
      required: [done_bytes, total_bytes]
      properties:
        done_bytes: {type: integer, format: int64, description: "It starts again from 0 after each round of mending."}
        total_bytes: {type: integer, format: int64}
        report: {$ref: "#/components/schemas/ReplicaReport"}
    ReplicaReport:
      type: object
      required: [rev, packs, pages, bytes, problems, mended]
      properties:
        rev: {type: integer, format: int64, description: "The revision that the bucket has."}
        packs: {type: integer, format: int64, description: "This, pages and bytes count what is sound."}
        pages: {type: integer, format: int64}
        bytes: {type: integer, format: int64}
        problems: {type: array, items: {$ref: "#/components/schemas/ReplicaProblem"}}
        mended: {type: array, items: {$ref: "#/components/schemas/ReplicaProblem"}}
        unsent: {type: string, description: "Why the bucket may lack the last changes."}
    ReplicaProblem:
      type: object
      required: [object, detail]
      properties:
        object: {type: string, description: "Its s3:// URL."}
        detail: {type: string}
        remedy: {type: string}
    WorkspaceStatus:
      type: object
      required: [name, path, file_bytes, modified, mounts, pid, rev, nodes, logical_bytes, stored_bytes, rows, quota_bytes, used_bytes, available_bytes]
      properties:
        name: {$ref: "#/components/schemas/Text"}
        path: {$ref: "#/components/schemas/Text"}
        file_bytes: {type: integer, format: int64}
        modified: {type: string, format: date-time}
        mounts: {type: array, items: {$ref: "#/components/schemas/Text"}}
        failure: {type: string}
        replica: {$ref: "#/components/schemas/Replication"}
        outdated: {type: string, description: "Why it is open in an older format."}
        upgrade: {$ref: "#/components/schemas/Upgrade"}
        pid: {type: integer, format: int64}
        rev: {type: integer, format: int64}
        nodes: {type: integer, format: int64}
        logical_bytes: {type: integer, format: int64}
        stored_bytes: {type: integer, format: int64}
        rows: {type: object, additionalProperties: {type: integer, format: int64}}
        quota_bytes: {type: integer, format: int64, description: "0 if there is none."}
        used_bytes: {type: integer, format: int64}
        available_bytes: {type: integer, format: int64}
    Quota:
      type: object
      required: [quota_bytes, used_bytes, available_bytes]
      properties:
        quota_bytes: {type: integer, format: int64, description: "0 if there is none."}
        used_bytes: {type: integer, format: int64}
        available_bytes: {type: integer, format: int64}
    CheckReport:
      type: object
      required: [nodes, blobs, bytes, problems]
      properties:
        nodes: {type: integer, format: int64}
        blobs: {type: integer, format: int64}
        bytes: {type: integer, format: int64}
        problems: {type: array, items: {$ref: "#/components/schemas/Problem"}}
    Problem:
      type: object
      required: [detail]
      properties:
        tree: {type: string}
        path: {$ref: "#/components/schemas/Text"}
        detail: {$ref: "#/components/schemas/Text"}
        warning: {type: boolean}
        mended: {type: boolean, description: "Reads put it right, so that nothing is lost."}
    Collected:
      type: object
      required: [blobs, file_bytes_before, file_bytes_after]
      properties:
        blobs: {type: integer, format: int64}
        file_bytes_before: {type: integer, format: int64}
        file_bytes_after: {type: integer, format: int64}
        checkpoints: {type: integer, description: "How many are still kept, with their content."}
    Imported:
      type: object
      required: [files, folders, bytes, failed, warnings, problems]
      properties:
        deleted: {type: integer, format: int64}
        files: {type: integer, format: int64}
        folders: {type: integer, format: int64}
        bytes: {type: integer, format: int64}
        failed: {type: integer, format: int64}
        warnings: {type: integer, format: int64}
        problems: {type: array, items: {$ref: "#/components/schemas/Problem"}}
    Made:
      type: object
      required: [workspace, micros]
      properties:
        workspace: {$ref: "#/components/schemas/Text"}
        micros: {type: integer, format: int64}
    LogEntry:
      type: object
      required: [kind, name, created, nodes, logical_bytes, unique_bytes]
      properties:
        kind: {type: string, enum: [branch, snapshot]}
        name: {type: string}
        branch: {type: string, description: "Set for a snapshot that only NAME:BRANCH@SNAPSHOT selects."}
        created: {type: string, format: date-time}
        from: {type: string}
        nodes: {type: integer, format: int64}
        logical_bytes: {type: integer, format: int64}
        unique_bytes: {type: integer, format: int64}
    Difference:
      type: object
      required: [status, path, type]
      properties:
        status: {type: string, enum: [added, changed, removed, renamed]}
        path: {$ref: "#/components/schemas/Text"}
        old_path: {$ref: "#/components/schemas/Text"}
        type: {type: string, enum: [file, dir, symlink, fifo, socket, char-device, block-device]}
        modified: {type: boolean}
    Restored:
      type: object
      required: [undo]
      properties:
        of: {type: string, description: "The branch whose snapshot it was, if that is an unrelated one."}
        undo: {type: string}
    Merged:
      type: object
      required: [merged, paths, conflicts]
      properties:
        merged: {type: boolean}
        undo: {type: string}
        paths: {type: integer, format: int64}
        conflicts: {type: array, items: {$ref: "#/components/schemas/Conflict"}}
    Conflict:
      type: object
      required: [path, from, into]
      properties:
        path: {$ref: "#/components/schemas/Text"}
        from: {type: string, enum: [added, changed, removed]}
        into: {type: string, enum: [added, changed, removed]}
    Branch:
      type: object
      required: [name, created, files, added_lines, removed_lines, commits]
      properties:
        name: {type: string}
        created: {type: string, format: date-time}
        from: {type: string}
        last_run: {$ref: "#/components/schemas/Run"}
        files: {type: integer}
        added_lines: {type: integer}
        removed_lines: {type: integer}
        commits: {type: integer}
    Origin:
      type: object
      required: [branch]
      properties:
        branch: {type: string}
    Review:
      type: object
      required: [into, files, commits, left_out]
      properties:
        into: {$ref: "#/components/schemas/Text"}
        files: {type: array, items: {$ref: "#/components/schemas/FileChange"}}
        commits: {type: array, items: {$ref: "#/components/schemas/Commit"}}
        more_commits: {type: boolean}
        left_out: {$ref: "#/components/schemas/LeftOut"}
    FileChange:
      type: object
      required: [status, path, type, added_lines, removed_lines]
      properties:
        status: {type: string, enum: [added, changed, removed, renamed]}
        path: {$ref: "#/components/schemas/Text"}
        old_path: {$ref: "#/components/schemas/Text"}
        type: {type: string, enum: [file, dir, symlink, fifo, socket, char-device, block-device]}
        modified: {type: boolean}
        mode: {type: string}
        old_mode: {type: string}
        binary: {type: boolean}
        added_lines: {type: integer}
        removed_lines: {type: integer}
        patch: {$ref: "#/components/schemas/Text"}
    Commit:
      type: object
      required: [repository, id, author, time, subject]
      properties:
        repository: {$ref: "#/components/schemas/Text"}
        id: {type: string}
        author: {$ref: "#/components/schemas/Text"}
        time: {type: string, format: date-time}
        subject: {$ref: "#/components/schemas/Text"}
    LeftOut:
      type: object
      required: [ignored, ignored_count, settings, repositories]
      properties:
        ignored: {type: array, items: {$ref: "#/components/schemas/Text"}}
        ignored_count: {type: integer}
        git_files: {type: integer}
        settings: {type: array, items: {$ref: "#/components/schemas/Text"}}
        repositories: {type: array, items: {$ref: "#/components/schemas/Text"}}
        guarded: {type: boolean, description: "The target is a folder of the host, to which settings are never applied."}
    Applied:
      type: object
      required: [applied, into, files, conflicts, refs, left_out]
      properties:
        applied: {type: boolean, description: "False if conflicts stopped it, or it was a dry run."}
        into: {$ref: "#/components/schemas/Text"}
        files: {type: array, items: {$ref: "#/components/schemas/AppliedFile"}}
        conflicts: {type: array, items: {$ref: "#/components/schemas/ApplyConflict"}}
        refs: {type: array, items: {$ref: "#/components/schemas/RefChange"}}
        left_out: {$ref: "#/components/schemas/LeftOut"}
        checkpoint: {type: string}
        beside: {type: array, items: {$ref: "#/components/schemas/Text"}, description: "Files that got another name in a project's folder, since the user's own changes were in the way."}
    AppliedFile:
      type: object
      required: [status, path]
      properties:
        status: {type: string, enum: [added, changed, removed, merged]}
        path: {$ref: "#/components/schemas/Text"}
    ApplyConflict:
      type: object
      required: [path, from, into]
      properties:
        path: {$ref: "#/components/schemas/Text"}
        from: {type: string, enum: [added, changed, removed, renamed]}
        into: {type: string, enum: [added, changed, removed, renamed]}
        why: {type: string}
        hunks: {type: array, items: {$ref: "#/components/schemas/Hunk"}}
        more_hunks: {type: integer}
        settled: {type: string, enum: [from, into, markers, both], description: "Missing if it stops the apply."}
        kept_as: {$ref: "#/components/schemas/Text"}
    Hunk:
      type: object
      required: [line, from, into]
      properties:
        line: {type: integer}
        from: {$ref: "#/components/schemas/Text"}
        into: {$ref: "#/components/schemas/Text"}
    RefChange:
      type: object
      required: [repository, name, outcome]
      properties:
        repository: {$ref: "#/components/schemas/Text"}
        name: {$ref: "#/components/schemas/Text"}
        outcome: {type: string, enum: [created, moved, kept, joined, broken]}
        commits: {type: integer}
        uncommitted: {type: boolean, description: "The applied tree had this commit checked out, so its changes arrive as changes of the files."}
        kept_as: {$ref: "#/components/schemas/Text"}
        why: {type: string}
    Checkpoint:
      type: object
      required: [name, created, cause]
      properties:
        name: {type: string}
        created: {type: string, format: date-time}
        cause: {$ref: "#/components/schemas/Text"}
        undone: {type: boolean}
    Reverted:
      type: object
      required: [paths]
      properties:
        to: {$ref: "#/components/schemas/Checkpoint"}
        paths: {type: integer}
        kept: {type: string}
        undeleted: {type: boolean}
        in_folder: {$ref: "#/components/schemas/Applied"}
    DeletedBranch:
      type: object
      required: [name, deleted]
      properties:
        name: {type: string}
        deleted: {type: string, format: date-time}
    Info:
      type: object
      required: [path, name, type, mode, size, used, inode, links, uid, gid, atime, mtime, ctime, btime, rev]
      properties:
        path: {$ref: "#/components/schemas/Text"}
        name: {$ref: "#/components/schemas/Text"}
        type: {type: string, enum: [file, dir, symlink, fifo, socket, char-device, block-device]}
        mode: {type: string}
        size: {type: integer, format: int64}
        used: {type: integer, format: int64}
        inode: {type: integer, format: int64}
        links: {type: integer, format: int64}
        uid: {type: integer, format: int64}
        gid: {type: integer, format: int64}
        target: {$ref: "#/components/schemas/Text"}
        atime: {type: string, format: date-time}
        mtime: {type: string, format: date-time}
        ctime: {type: string, format: date-time}
        btime: {type: string, format: date-time}
        rev: {type: integer, format: int64}
    Replacement:
      type: object
      required: [old_text, new_text]
      properties:
        old_text: {$ref: "#/components/schemas/Text"}
        new_text: {$ref: "#/components/schemas/Text"}
        replace_all: {type: boolean, description: "Replace every occurrence."}
        more:
          type: array
          maxItems: 99
          description: "Further edits, each made on the result of the one before. If any fails, none is made."
          items:
            type: object
            required: [old_text, new_text]
            properties:
              old_text: {$ref: "#/components/schemas/Text"}
              new_text: {$ref: "#/components/schemas/Text"}
              replace_all: {type: boolean}
    Edited:
      type: object
      required: [line, diff]
      properties:
        line: {type: integer, description: "Where the first change is."}
        diff: {$ref: "#/components/schemas/Text"}
        truncated: {type: boolean, description: "The diff is cut at 64 KiB."}
    Match:
      type: object
      required: [path, text]
      properties:
        path: {$ref: "#/components/schemas/Text"}
        line: {type: integer, format: int64}
        text: {$ref: "#/components/schemas/Text"}
        truncated: {type: boolean}
        column: {type: integer, format: int64, description: "The byte at which a truncated line's first match starts, from 1."}
        context: {type: boolean, description: "The line is given only because a match is near it."}
        error: {type: string}
    Change:
      type: object
      required: [type, rev]
      properties:
        type: {type: string, enum: [file, dir, symlink, fifo, socket, char-device, block-device, deleted, checkpoint]}
        rev: {type: integer, format: int64}
        epoch: {type: string, description: Of a checkpoint.}
        path: {$ref: "#/components/schemas/Text"}
        fresh: {type: boolean, description: "Of a folder: what it held before is gone, unless that is listed too."}
        mode: {type: string}
        size: {type: integer, format: int64}
        mtime: {type: string, format: date-time}
        target: {$ref: "#/components/schemas/Text"}
    Grant:
      type: object
      required: [read_only]
      properties:
        read_only: {type: boolean}
