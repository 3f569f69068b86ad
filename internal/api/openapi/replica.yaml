paths:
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
          content: {application/x-ndjson: {schema: {type: array, items: {$ref: "#/components/schemas/ReplicaCheckLine"}}}}
        default: {$ref: "#/components/responses/Error"}
  /v1/workspaces/{ws}/replica/mend:
    parameters: [{$ref: "#/components/parameters/ws"}]
    post:
      operationId: mendReplica
      summary: Check the replica, and replace its damaged packs and index from the local copy.
      responses:
        "200":
          description: Lines of progress. The last has the report, and any damage.
          content: {application/x-ndjson: {schema: {type: array, items: {$ref: "#/components/schemas/ReplicaCheckLine"}}}}
        default: {$ref: "#/components/responses/Error"}
  /v1/workspaces/{ws}/points:
    parameters: [{$ref: "#/components/parameters/ws"}]
    get:
      operationId: listPoints
      summary: The moments to which a workspace can be recovered from the bucket, oldest first. The workspace may be deleted.
      parameters: [{$ref: "#/components/parameters/limit"}, {$ref: "#/components/parameters/cursor"}]
      responses:
        "200":
          description: Done.
          content: {application/json: {schema: {type: array, items: {$ref: "#/components/schemas/Point"}}}}
        default: {$ref: "#/components/responses/Error"}
  /v1/workspaces/{ws}/recover:
    parameters: [{$ref: "#/components/parameters/ws"}]
    post:
      operationId: recover
      summary: Make a new workspace from a point, and leave this one as it is. The token must be able to create the new one.
      parameters:
        - {name: at, in: query, schema: {type: string, format: date-time}, description: "The point is the last that is no later. By default it is the last of all."}
        - {name: as, in: query, schema: {type: string}, description: "The new workspace, which must not exist. By default it is WS-DATE, with the point's time."}
        - {$ref: "#/components/parameters/replicated"}
      responses:
        "200":
          description: Done.
          content: {application/json: {schema: {$ref: "#/components/schemas/Recovered"}}}
        default: {$ref: "#/components/responses/Error"}
components:
  schemas:
    Point:
      type: object
      required: [time, rev, deleted]
      properties:
        time: {type: string, format: date-time}
        rev: {type: integer, format: int64}
        deleted: {type: boolean, description: "It is of a workspace which had this name, and was deleted."}
    Recovered:
      type: object
      required: [workspace, point]
      properties:
        workspace: {type: string}
        point: {$ref: "#/components/schemas/Point"}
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
