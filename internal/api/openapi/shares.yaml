paths:
  /v1/workspaces/{ws}/shares:
    parameters: [{$ref: "#/components/parameters/ws"}]
    post:
      operationId: createShare
      summary: Make a link by which anyone can read a file or a folder. It ends no later than the token.
      parameters:
        - {$ref: "#/components/parameters/replicated"}
        - {name: path, in: query, required: true, schema: {type: string}}
        - {name: expires_in, in: query, schema: {type: string, default: 24h}, description: "From 1s to 8760h."}
      responses:
        "200":
          description: Done, and on disk.
          content: {application/json: {schema: {$ref: "#/components/schemas/Share"}}}
        default: {$ref: "#/components/responses/Error"}
    get:
      operationId: listShares
      summary: List the token's links to a tree. An administrator gets those of all tokens.
      parameters:
        - {$ref: "#/components/parameters/limit"}
        - {$ref: "#/components/parameters/cursor"}
      responses:
        "200":
          headers: {Durafs-Cursor: {$ref: "#/components/headers/Cursor"}}
          description: Oldest first.
          content: {application/json: {schema: {type: array, items: {$ref: "#/components/schemas/Share"}}}}
        default: {$ref: "#/components/responses/Error"}
  /v1/workspaces/{ws}/shares/{id}:
    parameters:
      - {$ref: "#/components/parameters/ws"}
      - {name: id, in: path, required: true, schema: {type: string}}
    delete:
      operationId: revokeShare
      summary: Revoke a link, and end its downloads.
      parameters:
        - {$ref: "#/components/parameters/replicated"}
      responses:
        "204": {description: "Done, and on disk."}
        default: {$ref: "#/components/responses/Error"}
  /v1/shares/{ws}/{link}/{path}:
    parameters:
      - {$ref: "#/components/parameters/ws"}
      - {name: link, in: path, required: true, schema: {type: string}}
      - {name: path, in: path, required: true, schema: {type: string}, description: "The file's name, or a path under the folder, which may be empty or have slashes."}
    get:
      operationId: followShare
      summary: Read what a link shares. It takes no token, and takes ranges and conditions as readFile does.
      security: []
      parameters:
        - {name: download, in: query, schema: {type: boolean}, description: "Ask a browser to save the file."}
        - {name: format, in: query, schema: {type: string, enum: [tree, tar, tar.gz, zip]}, description: "Answer with a folder as an archive."}
        - {name: list, in: query, schema: {type: boolean}, description: "List a folder even if it has an index.html."}
      responses:
        "200":
          description: The file in its own media type, a page that lists the folder, or an archive.
          content:
            text/html: {schema: {type: string}}
            "*/*": {schema: {type: string, format: binary}}
        "206":
          description: The range.
          content: {"*/*": {schema: {type: string, format: binary}}}
        "302": {description: "The path is a folder's, and needs a final slash."}
        "304": {description: The client has this version.}
        default: {$ref: "#/components/responses/Error"}
components:
  schemas:
    Share:
      type: object
      required: [id, path, type, created, expires]
      properties:
        id: {type: string}
        path: {$ref: "#/components/schemas/Text"}
        type: {type: string, enum: [file, dir]}
        created: {type: string, format: date-time}
        expires: {type: string, format: date-time}
        token: {type: string, description: "The ID of the token that made it, if one did."}
        link: {type: string, description: "The path of its URL. It is secret, and is given only when the link is made."}
        url: {type: string, description: "The whole URL, if the daemon has --share-url."}
