paths:
  /v1/workspaces/{ws}/create:
    parameters: [{$ref: "#/components/parameters/ws"}]
    post:
      operationId: create
      summary: Make a workspace that is empty, a copy of a template, or the archive in the body. It is made whole or not at all.
      parameters:
        - {$ref: "#/components/parameters/idempotencyKey"}
        - {name: from, in: query, schema: {type: string}, description: "The template: a workspace, with any :BRANCH or @SNAPSHOT."}
        - {name: label, in: query, schema: {type: array, items: {type: string}}, description: "KEY=VALUE. It may repeat."}
        - {name: quota, in: query, schema: {type: integer, format: int64}, description: "In bytes: at least 4 MiB, or 0 for none."}
        - {name: ttl, in: query, schema: {type: string}, description: "Its time to live, such as 90m or 7d."}
        - {name: umask, in: query, schema: {type: string}, description: "In octal, for the folders that an archive only implies."}
        - {$ref: "#/components/parameters/replicated"}
      requestBody:
        required: false
        content:
          application/x-tar: {schema: {type: string, format: binary}}
          application/vnd.durafs.tree: {schema: {type: string, format: binary}}
      responses:
        "200":
          description: Done, and on disk.
          content: {application/json: {schema: {$ref: "#/components/schemas/Summary"}}}
        default: {$ref: "#/components/responses/Error"}
  /v1/workspaces/{ws}/labels:
    parameters: [{$ref: "#/components/parameters/ws"}]
    patch:
      operationId: changeLabels
      summary: Set some labels, and remove those that are null. The others stay.
      requestBody:
        required: true
        content: {application/json: {schema: {type: object, additionalProperties: {type: string, nullable: true}}}}
      responses:
        "200":
          description: Done, on disk, and in the bucket if there is one.
          content: {application/json: {schema: {$ref: "#/components/schemas/Properties"}}}
        default: {$ref: "#/components/responses/Error"}
  /v1/workspaces/{ws}/ttl:
    parameters: [{$ref: "#/components/parameters/ws"}]
    put:
      operationId: setTTL
      summary: Have the workspace deleted after some time from now, or never.
      parameters:
        - {name: ttl, in: query, required: true, schema: {type: string}, description: "Such as 90m or 7d; or none."}
      responses:
        "200":
          description: Done, on disk, and in the bucket if there is one.
          content: {application/json: {schema: {$ref: "#/components/schemas/Properties"}}}
        default: {$ref: "#/components/responses/Error"}
  /v1/trash:
    get:
      operationId: listTrash
      summary: The token's deleted workspaces that can be brought back, the newest first.
      parameters:
        - {$ref: "#/components/parameters/limit"}
        - {$ref: "#/components/parameters/cursor"}
      responses:
        "200":
          headers: {Durafs-Cursor: {$ref: "#/components/headers/Cursor"}}
          description: Done.
          content: {application/json: {schema: {type: array, items: {$ref: "#/components/schemas/DeletedWorkspace"}}}}
        default: {$ref: "#/components/responses/Error"}
  /v1/trash/{ws}/undelete:
    parameters: [{$ref: "#/components/parameters/ws"}]
    post:
      operationId: undeleteWorkspace
      summary: Bring back a deleted workspace.
      parameters:
        - {name: id, in: query, schema: {type: string}, description: "Which of that name. The default is the last that was deleted."}
        - {name: as, in: query, schema: {type: string}, description: "Another name for it."}
        - {$ref: "#/components/parameters/replicated"}
      responses:
        "200":
          description: Done, and on disk.
          content: {application/json: {schema: {$ref: "#/components/schemas/Summary"}}}
        default: {$ref: "#/components/responses/Error"}
  /v1/trash/{ws}:
    parameters: [{$ref: "#/components/parameters/ws"}]
    delete:
      operationId: purgeDeleted
      summary: Remove a deleted workspace for good.
      parameters:
        - {name: id, in: query, schema: {type: string}, description: "Which of that name. The default is the last that was deleted."}
      responses:
        "204": {description: Done.}
        default: {$ref: "#/components/responses/Error"}
components:
  schemas:
    Labels:
      type: object
      maxProperties: 32
      additionalProperties: {type: string}
    Properties:
      type: object
      properties:
        labels: {$ref: "#/components/schemas/Labels"}
        expires: {type: string, format: date-time, description: "When its time to live ends."}
        spared_until: {type: string, format: date-time, description: "It is not deleted before then, since its file was put back with little or no time left."}
    DeletedWorkspace:
      type: object
      required: [name, id, deleted, kept_until, file_bytes]
      properties:
        name: {type: string}
        id: {type: string}
        deleted: {type: string, format: date-time}
        kept_until: {type: string, format: date-time}
        file_bytes: {type: integer, format: int64, description: "What it takes of the daemon's disk."}
        in_bucket: {type: boolean}
        project: {type: boolean, description: "It was a folder's, for durafs run. No token sees one."}
