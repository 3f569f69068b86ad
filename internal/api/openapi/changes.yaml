paths:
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
          content: {application/x-ndjson: {schema: {type: array, items: {$ref: "#/components/schemas/Change"}}}}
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
components:
  schemas:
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
        no_history: {type: boolean, description: "The token has scopes, and history is not among them."}
        one_branch: {type: boolean, description: "The token reaches only one branch."}
        one_folder: {type: boolean, description: "The token reaches only one folder."}
