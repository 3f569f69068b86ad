paths:
  /v1/whoami:
    get:
      operationId: whoami
      summary: Say what this token may do. Any token may ask.
      responses:
        "200":
          description: Done.
          content: {application/json: {schema: {$ref: "#/components/schemas/Identity"}}}
        default: {$ref: "#/components/responses/Error"}
  /v1/tokens:
    post:
      operationId: createToken
      summary: Make a token, as a child of this one, which needs the scope admin and cannot grant more than it has.
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: "#/components/schemas/TokenRequest"}}}
      responses:
        "200":
          description: The token, with its secret, which cannot be had again.
          content: {application/json: {schema: {$ref: "#/components/schemas/Token"}}}
        default: {$ref: "#/components/responses/Error"}
    get:
      operationId: tokens
      summary: The valid tokens that have no more than this one, oldest first. It needs the scope admin.
      parameters:
        - {$ref: "#/components/parameters/limit"}
        - {$ref: "#/components/parameters/cursor"}
      responses:
        "200":
          headers: {Durafs-Cursor: {$ref: "#/components/headers/Cursor"}}
          description: Done.
          content: {application/json: {schema: {type: array, items: {$ref: "#/components/schemas/Token"}}}}
        default: {$ref: "#/components/responses/Error"}
  /v1/tokens/{token}:
    parameters: [{name: token, in: path, required: true, schema: {type: string}, description: "A token's id."}]
    delete:
      operationId: revokeToken
      summary: Revoke one of those tokens, and all that descend from it.
      responses:
        "204": {description: Done.}
        default: {$ref: "#/components/responses/Error"}
components:
  schemas:
    Identity:
      type: object
      required: [scopes, workspaces]
      properties:
        scopes: {type: array, items: {$ref: "#/components/schemas/Scope"}, description: "Those that it has in effect. On the daemon's socket, all of them."}
        workspaces: {type: array, items: {type: string}, description: "Names, prefixes such as acme-*, or *."}
        branch: {type: string}
        folder: {$ref: "#/components/schemas/Text"}
        tenant: {type: string}
        expires: {type: string, format: date-time}
    TokenRequest:
      type: object
      required: [workspaces]
      properties:
        workspaces: {type: array, items: {type: string}, description: "Names, prefixes such as acme-*, or *."}
        scopes: {type: array, items: {$ref: "#/components/schemas/Scope"}, description: "The default is read and write, with exec if there are backends or offers."}
        backends: {type: array, items: {type: string}}
        offers: {type: array, items: {type: string}}
        branch: {type: string}
        folder: {$ref: "#/components/schemas/Text"}
        expires_in: {type: string, description: "Such as 90s or 24h. The default is to expire with the parent."}
        tenant: {type: string}
        limits: {$ref: "#/components/schemas/Limits"}
    Token:
      type: object
      required: [id, workspaces, read_only, backends, offers, created]
      properties:
        id: {type: string}
        secret: {type: string, description: "Only the answer that makes the token has it."}
        workspaces: {type: array, items: {type: string}}
        read_only: {type: boolean}
        backends: {type: array, items: {type: string}}
        offers: {type: array, items: {type: string}}
        created: {type: string, format: date-time}
        created_ms: {type: integer, description: "The milliseconds past created."}
        scopes: {type: array, items: {$ref: "#/components/schemas/Scope"}}
        branch: {type: string}
        folder: {$ref: "#/components/schemas/Text"}
        expires: {type: string, format: date-time}
        tenant: {type: string}
        limits: {$ref: "#/components/schemas/Limits"}
        parent: {type: string, description: "The id of the token that made it."}
    Scope: {type: string, enum: [read, write, exec, history, admin]}
    Limits:
      type: object
      description: Bounds on what all the tokens of a tenant do together at one daemon. Past one, the status is 429.
      properties:
        runs: {type: integer, description: "Runs under way."}
        requests: {type: integer, description: "Requests under way."}
        requests_per_second: {type: integer}
