paths:
  /v1/workspaces/{ws}/attachments:
    parameters: [{$ref: "#/components/parameters/ws"}]
    get:
      operationId: listAttachments
      summary: List the bucket prefixes that the tree has attached.
      parameters: [{$ref: "#/components/parameters/limit"}, {$ref: "#/components/parameters/cursor"}]
      responses:
        "200":
          description: The attachments, in order of path.
          content: {application/json: {schema: {type: array, items: {$ref: "#/components/schemas/Attachment"}}}}
        default: {$ref: "#/components/responses/Error"}
    post:
      operationId: addAttachment
      summary: Attach a bucket prefix as a read-only folder, whose files are fetched when they are read.
      description: A token needs the scope admin, and a source inside a prefix that the server has in --allow-attach.
      parameters:
        - {name: path, in: query, required: true, schema: {type: string}, description: "A path that is free, or has an empty folder."}
        - {name: source, in: query, required: true, schema: {type: string}, description: "s3://BUCKET/PREFIX"}
      responses:
        "200":
          description: It is listed and on disk. No content was fetched.
          content: {application/json: {schema: {$ref: "#/components/schemas/Attached"}}}
        default: {$ref: "#/components/responses/Error"}
    delete:
      operationId: removeAttachment
      summary: Detach a prefix, and remove its folder. The bucket is not changed.
      parameters: [{name: path, in: query, required: true, schema: {type: string}}]
      responses:
        "200":
          description: What was attached.
          content: {application/json: {schema: {$ref: "#/components/schemas/Attachment"}}}
        default: {$ref: "#/components/responses/Error"}
  /v1/workspaces/{ws}/attachments/refresh:
    parameters: [{$ref: "#/components/parameters/ws"}]
    post:
      operationId: refreshAttachment
      summary: List an attachment's prefix again, and show what it has now.
      parameters: [{name: path, in: query, required: true, schema: {type: string}}]
      responses:
        "200":
          description: It is listed and on disk. No content was fetched.
          content: {application/json: {schema: {$ref: "#/components/schemas/Attached"}}}
        default: {$ref: "#/components/responses/Error"}
components:
  schemas:
    Attachment:
      type: object
      required: [path, source, objects, bytes]
      properties:
        path: {$ref: "#/components/schemas/Text"}
        source: {type: string, description: "s3://BUCKET/PREFIX/"}
        objects: {type: integer, format: int64}
        bytes: {type: integer, format: int64}
    Attached:
      type: object
      required: [path, source, objects, bytes, skipped]
      properties:
        path: {$ref: "#/components/schemas/Text"}
        source: {type: string, description: "s3://BUCKET/PREFIX/"}
        objects: {type: integer, format: int64}
        bytes: {type: integer, format: int64}
        skipped:
          type: object
          description: The keys that cannot be paths.
          required: [count, first]
          properties:
            count: {type: integer, format: int64}
            first:
              type: array
              maxItems: 100
              items:
                type: object
                required: [key, reason]
                properties:
                  key: {$ref: "#/components/schemas/Text"}
                  reason: {type: string}
