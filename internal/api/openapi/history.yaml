paths:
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
      parameters:
        - {$ref: "#/components/parameters/limit"}
        - {$ref: "#/components/parameters/cursor"}
      responses:
        "200":
          headers: {Durafs-Cursor: {$ref: "#/components/headers/Cursor"}}
          description: Done.
          content: {application/json: {schema: {type: array, items: {$ref: "#/components/schemas/LogEntry"}}}}
        default: {$ref: "#/components/responses/Error"}
  /v1/workspaces/{ws}/trees:
    parameters: [{$ref: "#/components/parameters/ws"}]
    get:
      operationId: trees
      summary: The selectors of the branches and snapshots.
      parameters:
        - {$ref: "#/components/parameters/limit"}
        - {$ref: "#/components/parameters/cursor"}
      responses:
        "200":
          headers: {Durafs-Cursor: {$ref: "#/components/headers/Cursor"}}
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
        - {$ref: "#/components/parameters/limit"}
        - {$ref: "#/components/parameters/cursor"}
      responses:
        "200":
          headers: {Durafs-Cursor: {$ref: "#/components/headers/Cursor"}}
          description: One object on each line.
          content: {application/x-ndjson: {schema: {type: array, items: {$ref: "#/components/schemas/Difference"}}}}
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
      parameters:
        - {$ref: "#/components/parameters/limit"}
        - {$ref: "#/components/parameters/cursor"}
      responses:
        "200":
          headers: {Durafs-Cursor: {$ref: "#/components/headers/Cursor"}}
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
        - {$ref: "#/components/parameters/exact"}
        - {$ref: "#/components/parameters/all"}
        - {$ref: "#/components/parameters/reviewVersion"}
        - {$ref: "#/components/parameters/against"}
        - {$ref: "#/components/parameters/limit"}
        - {$ref: "#/components/parameters/cursor"}
        - {name: patches, in: query, schema: {type: boolean}, description: "Give each file its patch, up to 32 MiB in all, and in a page up to 1 MiB each."}
        - {name: names_only, in: query, schema: {type: boolean}, description: "Do not count lines, or say which files are binary."}
      responses:
        "200":
          headers: {Durafs-Cursor: {$ref: "#/components/headers/Cursor"}}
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
        - {$ref: "#/components/parameters/exact"}
        - {$ref: "#/components/parameters/all"}
        - {$ref: "#/components/parameters/reviewVersion"}
        - {$ref: "#/components/parameters/against"}
        - {name: brief, in: query, schema: {type: boolean}, description: "Only name a binary file."}
      responses:
        "200":
          description: Done.
          content: {application/octet-stream: {schema: {type: string, format: binary}}}
        default: {$ref: "#/components/responses/Error"}
  /v1/workspaces/{ws}/review/summary:
    parameters: [{$ref: "#/components/parameters/ws"}]
    get:
      operationId: reviewSummary
      summary: Count those changes, and the conflicts that an apply would stop at.
      parameters:
        - {$ref: "#/components/parameters/into"}
        - {$ref: "#/components/parameters/paths"}
        - {$ref: "#/components/parameters/exact"}
        - {$ref: "#/components/parameters/all"}
        - {$ref: "#/components/parameters/reviewVersion"}
        - {$ref: "#/components/parameters/against"}
      responses:
        "200":
          description: Done.
          content: {application/json: {schema: {$ref: "#/components/schemas/ReviewSummary"}}}
        default: {$ref: "#/components/responses/Error"}
  /v1/workspaces/{ws}/review/conflicts:
    parameters: [{$ref: "#/components/parameters/ws"}]
    get:
      operationId: conflicts
      summary: List the conflicts that an apply would stop at, and change nothing.
      parameters:
        - {$ref: "#/components/parameters/into"}
        - {$ref: "#/components/parameters/paths"}
        - {$ref: "#/components/parameters/exact"}
        - {$ref: "#/components/parameters/all"}
        - {$ref: "#/components/parameters/reviewVersion"}
      responses:
        "200":
          description: Done.
          content: {application/json: {schema: {type: array, items: {$ref: "#/components/schemas/ApplyConflict"}}}}
        default: {$ref: "#/components/responses/Error"}
  /v1/workspaces/{ws}/review/file:
    parameters: [{$ref: "#/components/parameters/ws"}]
    get:
      operationId: reviewFile
      summary: Read a changed file as it was, or as it is.
      parameters:
        - {name: path, in: query, required: true, schema: {type: string}, description: "As the review has it, which for a renamed file is the new one."}
        - {name: side, in: query, required: true, schema: {type: string, enum: [old, new]}}
        - {$ref: "#/components/parameters/into"}
        - {$ref: "#/components/parameters/all"}
        - {$ref: "#/components/parameters/reviewVersion"}
        - {$ref: "#/components/parameters/against"}
        - {name: typed, in: query, schema: {type: boolean}, description: "Answer with the file's own media type. No script of a stored page runs."}
        - {name: download, in: query, schema: {type: boolean}, description: "Ask a browser to save the file under its name."}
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
        - {$ref: "#/components/parameters/exact"}
        - {$ref: "#/components/parameters/all"}
        - {$ref: "#/components/parameters/reviewVersion"}
        - {name: dry_run, in: query, schema: {type: boolean}, description: "Change nothing."}
        - {name: markers, in: query, schema: {type: boolean}, description: "Apply with both sides of each conflict."}
        - {name: prefer, in: query, schema: {type: string, enum: [from, into]}, description: "The side that wins the lines in conflict."}
        - {name: choice, in: query, schema: {type: array, items: {type: string}}, description: "ID=from or ID=into: the side that wins one conflict. It may repeat."}
      requestBody:
        content: {application/json: {schema: {$ref: "#/components/schemas/ApplyBody"}}}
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
      parameters:
        - {$ref: "#/components/parameters/limit"}
        - {$ref: "#/components/parameters/cursor"}
      responses:
        "200":
          headers: {Durafs-Cursor: {$ref: "#/components/headers/Cursor"}}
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
      parameters:
        - {$ref: "#/components/parameters/limit"}
        - {$ref: "#/components/parameters/cursor"}
      responses:
        "200":
          headers: {Durafs-Cursor: {$ref: "#/components/headers/Cursor"}}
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
components:
  schemas:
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
      required: [into, version, files, total_files, commits, left_out]
      properties:
        into: {$ref: "#/components/schemas/Text"}
        version: {type: string, description: "It differs whenever the changes may, whichever paths are selected."}
        total_files: {type: integer, description: "Those of all pages."}
        next: {type: string, description: "The cursor of the next page, if there is one."}
        files: {type: array, items: {$ref: "#/components/schemas/FileChange"}}
        commits: {type: array, items: {$ref: "#/components/schemas/Commit"}}
        more_commits: {type: boolean}
        left_out: {$ref: "#/components/schemas/LeftOut"}
    ReviewSummary:
      type: object
      required: [into, version, files, added_lines, removed_lines, commits, conflicts]
      properties:
        into: {$ref: "#/components/schemas/Text"}
        version: {type: string}
        files: {type: integer}
        added_lines: {type: integer}
        removed_lines: {type: integer}
        commits: {type: integer, description: "At most 100."}
        conflicts: {type: integer}
    FileChange:
      type: object
      required: [status, path, type, size, old_size, added_lines, removed_lines]
      properties:
        status: {type: string, enum: [added, changed, removed, renamed]}
        path: {$ref: "#/components/schemas/Text"}
        old_path: {$ref: "#/components/schemas/Text"}
        type: {type: string, enum: [file, dir, symlink, fifo, socket, char-device, block-device]}
        modified: {type: boolean}
        mode: {type: string}
        old_mode: {type: string}
        size: {type: integer, format: int64}
        old_size: {type: integer, format: int64}
        binary: {type: boolean}
        added_lines: {type: integer}
        removed_lines: {type: integer}
        patch: {$ref: "#/components/schemas/Text"}
        patch_omitted: {type: boolean, description: "The patch was asked for, and is left out for its size."}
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
        attachments: {type: array, items: {$ref: "#/components/schemas/Text"}}
        guarded: {type: boolean, description: "The target is a folder of the host, to which settings are never applied."}
    ApplyBody:
      type: object
      description: What may be too long for the query. It adds to the query's paths and choices.
      properties:
        paths: {type: array, minItems: 1, items: {$ref: "#/components/schemas/Text"}}
        choices: {type: object, additionalProperties: {type: string, enum: [from, into]}, description: "The side that wins each conflict, by its id."}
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
      required: [id, path, from, into]
      properties:
        id: {type: string, description: "It stands for the path, and for what both sides have there."}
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
