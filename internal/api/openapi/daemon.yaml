paths:
  /health:
    get:
      operationId: health
      summary: Whether the daemon serves. It needs no token. A daemon that is draining answers 503.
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
  /v1/workspaces/{ws}/mcp:
    parameters: [{$ref: "#/components/parameters/ws"}]
    post:
      operationId: mcp
      summary: The Model Context Protocol's streamable HTTP, with the tools that the token allows. Use an MCP client.
      parameters:
        - {name: backend, in: query, schema: {type: array, items: {type: string}}, description: "A backend that exec may use. It may be repeated, and the first is the default. An empty one offers no exec. Without it, exec has the token's backends, or on the socket shell and js."}
        - {name: read_only, in: query, schema: {type: boolean}, description: "Offer no tool that writes."}
        - {name: shell, in: query, schema: {type: string, enum: [sh, bash], default: sh}, description: "The default shell of exec on a native backend."}
      requestBody:
        required: true
        content: {application/json: {schema: {type: object}}}
      responses:
        "200":
          description: The answer to a JSON-RPC request.
          content: {text/event-stream: {schema: {type: string}}}
        "202": {description: "A notification was accepted."}
        default: {$ref: "#/components/responses/Error"}
components:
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
        missing:
          type: string
          description: >-
            With the codes not_found and no_workspace, what is not there: file, branch, snapshot, checkpoint, run,
            backend, workspace, deleted_workspace, link, route, or whatever else the route names.
        errno:
          type: string
          description: The errno that a file system would give for the failure, by name, such as ELOOP. It is absent where there is none.
        message: {$ref: "#/components/schemas/Text"}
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
