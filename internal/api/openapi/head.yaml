openapi: 3.0.3
info:
  title: durafs
  version: "1"
  description: >-
    The routes that `durafs serve --listen` offers over TCP. A change is on disk when it is answered. If an answer
    fails after it has begun, the connection is broken.

    A streamed answer is described as an array of its items, and has no brackets or commas on the wire. In
    application/x-ndjson each line is one item, and in text/event-stream the data of each event is.
security:
  - token: []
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
    exact: {name: exact, in: query, schema: {type: boolean}, description: "Leave out what lies under the paths, so that each selects one file of a review."}
    against: {name: against, in: query, schema: {type: string}, description: "Another tree, named as ws is, in place of the base. It excludes into."}
    reviewVersion: {name: version, in: query, schema: {type: string}, description: "Only if the review still has this version. Otherwise 412."}
    run: {name: id, in: path, required: true, schema: {type: integer, format: int64}}
    limit: {name: limit, in: query, schema: {type: integer, minimum: 1, maximum: 10000}, description: "Answer with one page, of at most this many items."}
    idempotencyKey: {name: Idempotency-Key, in: header, schema: {type: string, maxLength: 255}, description: "For 24 hours, the same request with this key gets the first one's outcome, and another gets key_reused, with status 422."}
    cursor: {name: cursor, in: query, schema: {type: string}, description: "Go on after the page that gave this cursor."}
    ifMatch: {name: If-Match, in: header, schema: {type: string}, description: "Only if the file has one of these ETags, or with * only if it exists. Otherwise 412."}
    ifNoneMatch: {name: If-None-Match, in: header, schema: {type: string}, description: "Only if the file has none of these ETags, or with * only if it is missing. Otherwise 304 for a read, and 412 for a change."}
    ifUnmodifiedSince: {name: If-Unmodified-Since, in: header, schema: {type: string}}
    ifModifiedSince: {name: If-Modified-Since, in: header, schema: {type: string}}
  headers:
    ETag: {schema: {type: string}, description: "A strong tag of this version of the node."}
    Cursor: {schema: {type: string}, description: "The cursor of the next page. The last page has none."}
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
      headers: {Retry-After: {schema: {type: integer}, description: "The seconds to wait. Status 429 always has it."}}
      content: {application/json: {schema: {$ref: "#/components/schemas/Error"}}}
