paths:
  /v1/events:
    get:
      operationId: events
      summary: Server-sent events of many workspaces, none of which it opens. In a fleet, it has only what this daemon did.
      parameters:
        - {name: workspace, in: query, schema: {type: array, maxItems: 1000, items: {type: string}}, description: "Only this name, or this prefix with * after it. It may repeat, and need not exist yet."}
        - {name: Last-Event-ID, in: header, schema: {type: string}, description: "Go on after this id. Without one, the stream begins now."}
        - {name: last_event_id, in: query, schema: {type: string}, description: "The same, for a client that cannot set the header, which comes first."}
        - {name: follow, in: query, schema: {type: boolean, default: true}, description: "With false, end after what has happened so far."}
      responses:
        "200":
          description: One object in the data of each event. The first is ready or reset.
          content: {text/event-stream: {schema: {type: array, items: {$ref: "#/components/schemas/Event"}}}}
        default: {$ref: "#/components/responses/Error"}
components:
  schemas:
    Event:
      type: object
      required: [id, type, time]
      properties:
        id: {type: string, description: "Resumes the stream after this event."}
        type:
          type: string
          enum: [ready, reset, workspace_created, workspace_deleted, tree_changed, branch_created, branch_deleted, snapshot_created, snapshot_deleted, run_started, run_ended]
        time: {type: string, format: date-time}
        workspace: {type: string}
        branch: {type: string, description: "With snapshot, the branch that it was taken of."}
        snapshot: {type: string}
        from: {type: string, description: "What a new tree was made from, named as ws is."}
        rev: {type: integer, format: int64, description: "As the change feed takes it for since."}
        epoch: {type: string}
        nodes: {type: integer, format: int64}
        logical_bytes: {type: integer, format: int64}
        run: {$ref: "#/components/schemas/Run"}
        reason: {type: string, enum: [unknown_id, behind, replaced], description: "Why there is a reset. With replaced, it concerns only one workspace."}
        reread: {type: array, items: {type: string}, description: "The routes to read again after a reset."}
        fleet: {type: boolean, description: "With ready and reset, says that other daemons may have events of the same workspaces."}
