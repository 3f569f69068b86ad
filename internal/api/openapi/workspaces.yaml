paths:
  /v1/workspaces:
    get:
      operationId: listWorkspaces
      summary: The workspaces that the token covers.
      parameters:
        - {name: label, in: query, schema: {type: array, items: {type: string}}, description: "KEY=VALUE. Only those that have every label given."}
        - {$ref: "#/components/parameters/limit"}
        - {$ref: "#/components/parameters/cursor"}
      responses:
        "200":
          headers: {Durafs-Cursor: {$ref: "#/components/headers/Cursor"}}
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
      summary: Delete a workspace, a branch or a snapshot. A workspace goes to the trash, and a branch can be brought back too.
      parameters:
        - {name: purge, in: query, schema: {type: boolean}, description: "Delete the workspace for good, and free its space at once."}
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
components:
  schemas:
    Summary:
      type: object
      required: [name, path, file_bytes, modified, mounts]
      properties:
        name: {$ref: "#/components/schemas/Text"}
        path: {$ref: "#/components/schemas/Text"}
        file_bytes: {type: integer, format: int64}
        modified: {type: string, format: date-time}
        mounts: {type: array, items: {$ref: "#/components/schemas/Text"}}
        folder: {$ref: "#/components/schemas/Text"}
        failure: {type: string}
        replica: {$ref: "#/components/schemas/Replication"}
        outdated: {type: string, description: "Why it is open in an older format."}
        in_use: {type: boolean, description: "A request, a run, a mount or a follower of its changes keeps it open."}
        upgrade: {$ref: "#/components/schemas/Upgrade"}
        labels: {$ref: "#/components/schemas/Labels"}
        expires: {type: string, format: date-time}
        spared_until: {type: string, format: date-time}
    Upgrade:
      type: object
      description: How far the rewriting of a workspace's file in the newest format has got.
      required: [done_bytes, total_bytes]
      properties:
        done_bytes: {type: integer, format: int64}
        total_bytes: {type: integer, format: int64}
    WorkspaceStatus:
      type: object
      required: [name, path, file_bytes, modified, mounts, pid, rev, nodes, logical_bytes, stored_bytes, rows, quota_bytes, used_bytes, available_bytes]
      properties:
        name: {$ref: "#/components/schemas/Text"}
        path: {$ref: "#/components/schemas/Text"}
        file_bytes: {type: integer, format: int64}
        modified: {type: string, format: date-time}
        mounts: {type: array, items: {$ref: "#/components/schemas/Text"}}
        folder: {$ref: "#/components/schemas/Text"}
        failure: {type: string}
        replica: {$ref: "#/components/schemas/Replication"}
        outdated: {type: string, description: "Why it is open in an older format."}
        in_use: {type: boolean, description: "A request, a run, a mount or a follower of its changes keeps it open."}
        upgrade: {$ref: "#/components/schemas/Upgrade"}
        labels: {$ref: "#/components/schemas/Labels"}
        expires: {type: string, format: date-time}
        spared_until: {type: string, format: date-time}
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
