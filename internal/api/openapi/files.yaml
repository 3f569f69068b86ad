paths:
  /v1/workspaces/{ws}/import:
    parameters: [{$ref: "#/components/parameters/ws"}]
    post:
      operationId: importTree
      summary: Merge a tar file or a tree stream into a folder.
      parameters:
        - {$ref: "#/components/parameters/replicated"}
        - {$ref: "#/components/parameters/checkpoint"}
        - {name: delete, in: query, schema: {type: boolean}, description: "Then remove what the archive lacks, unless an entry has failed."}
        - {name: path, in: query, schema: {type: string}, description: "The default is the root."}
        - {name: umask, in: query, schema: {type: string}, description: "Octal. The default is 022."}
      requestBody:
        required: true
        content:
          application/x-tar: {schema: {type: string, format: binary}}
          application/vnd.durafs.tree: {schema: {type: string, format: binary}}
      responses:
        "200":
          description: Done.
          content: {application/json: {schema: {$ref: "#/components/schemas/Imported"}}}
        default: {$ref: "#/components/responses/Error"}
  /v1/workspaces/{ws}/export:
    parameters: [{$ref: "#/components/parameters/ws"}]
    get:
      operationId: exportTree
      summary: A folder as a tree stream, or as an archive.
      parameters:
        - {name: path, in: query, schema: {type: string}, description: "The default is the root."}
        - {name: format, in: query, schema: {type: string, enum: [tree, tar, tar.gz, zip], default: tree}}
      responses:
        "200":
          description: Done.
          content:
            application/vnd.durafs.tree: {schema: {type: string, format: binary}}
            application/x-tar: {schema: {type: string, format: binary}}
            application/gzip: {schema: {type: string, format: binary}}
            application/zip: {schema: {type: string, format: binary}}
        default: {$ref: "#/components/responses/Error"}
  /v1/workspaces/{ws}/ls:
    parameters: [{$ref: "#/components/parameters/ws"}]
    get:
      operationId: ls
      summary: List a folder.
      parameters:
        - {name: path, in: query, schema: {type: string}, description: "The default is the root."}
        - {name: unsorted, in: query, schema: {type: boolean}, description: "List in the stored order, not by name. A page then costs the same in a folder of any size."}
        - {$ref: "#/components/parameters/limit"}
        - {$ref: "#/components/parameters/cursor"}
      responses:
        "200":
          headers: {Durafs-Cursor: {$ref: "#/components/headers/Cursor"}}
          description: One object on each line.
          content: {application/x-ndjson: {schema: {type: array, items: {$ref: "#/components/schemas/Info"}}}}
        default: {$ref: "#/components/responses/Error"}
  /v1/workspaces/{ws}/stat:
    parameters: [{$ref: "#/components/parameters/ws"}]
    get:
      operationId: stat
      summary: Describe a node.
      parameters:
        - {name: path, in: query, required: true, schema: {type: string}}
        - {name: follow, in: query, schema: {type: boolean}}
        - {$ref: "#/components/parameters/ifMatch"}
        - {$ref: "#/components/parameters/ifNoneMatch"}
        - {$ref: "#/components/parameters/ifUnmodifiedSince"}
        - {$ref: "#/components/parameters/ifModifiedSince"}
      responses:
        "200":
          headers: {ETag: {$ref: "#/components/headers/ETag"}}
          description: Done.
          content: {application/json: {schema: {$ref: "#/components/schemas/Info"}}}
        "304": {description: The client has this version.}
        default: {$ref: "#/components/responses/Error"}
  /v1/workspaces/{ws}/find:
    parameters: [{$ref: "#/components/parameters/ws"}]
    get:
      operationId: find
      summary: List a tree by name and type.
      parameters:
        - {name: path, in: query, schema: {type: string}, description: "The default is the root."}
        - {name: name, in: query, schema: {type: string}, description: "A pattern for the last name, with *, ? and [...]."}
        - {name: glob, in: query, schema: {type: string}, description: "As name, with {a,b} and ** too. With a slash it matches the whole path, from path or from the root."}
        - {name: type, in: query, schema: {type: string, enum: [file, dir, symlink, fifo, socket, char-device, block-device]}}
        - {name: max_depth, in: query, schema: {type: integer}}
        - {name: gitignore, in: query, schema: {type: boolean}, description: "Leave out .git, and what .gitignore files and .git/info/exclude match below path."}
        - {$ref: "#/components/parameters/limit"}
        - {$ref: "#/components/parameters/cursor"}
      responses:
        "200":
          headers: {Durafs-Cursor: {$ref: "#/components/headers/Cursor"}}
          description: One object on each line.
          content: {application/x-ndjson: {schema: {type: array, items: {$ref: "#/components/schemas/Info"}}}}
        default: {$ref: "#/components/responses/Error"}
  /v1/workspaces/{ws}/grep:
    parameters: [{$ref: "#/components/parameters/ws"}]
    get:
      operationId: grep
      summary: Search contents.
      parameters:
        - {name: pattern, in: query, schema: {type: string}, description: "RE2."}
        - {name: path, in: query, schema: {type: string}, description: "The default is the root."}
        - {name: fixed, in: query, schema: {type: boolean}}
        - {name: ignore_case, in: query, schema: {type: boolean}}
        - {name: name, in: query, schema: {type: string}, description: "A pattern for the last name, with *, ? and [...]."}
        - {name: glob, in: query, schema: {type: string}, description: "As name, with {a,b} and ** too. With a slash it matches the whole path, from path or from the root."}
        - {name: type, in: query, schema: {type: array, items: {type: string}}, description: "Only files of these types, such as go or ts. It may be repeated."}
        - {name: gitignore, in: query, schema: {type: boolean}, description: "Leave out .git, and what .gitignore files and .git/info/exclude match below path."}
        - {name: max_count, in: query, schema: {type: integer}}
        - {name: context, in: query, schema: {type: integer}, description: "How many lines to give on each side of a match."}
        - {name: before, in: query, schema: {type: integer}, description: "How many to give before it. The default is context."}
        - {name: after, in: query, schema: {type: integer}, description: "How many to give after it. The default is context."}
        - {$ref: "#/components/parameters/limit"}
        - {$ref: "#/components/parameters/cursor"}
      responses:
        "200":
          headers: {Durafs-Cursor: {$ref: "#/components/headers/Cursor"}}
          description: One object on each line.
          content: {application/x-ndjson: {schema: {type: array, items: {$ref: "#/components/schemas/Match"}}}}
        default: {$ref: "#/components/responses/Error"}
  /v1/workspaces/{ws}/file:
    parameters: [{$ref: "#/components/parameters/ws"}]
    get:
      operationId: readFile
      summary: Read a file, or a range of it.
      description: The answer is the file as it was at one instant, which its ETag names. To resume a download, send that tag in If-Range. HEAD gives the headers alone.
      parameters:
        - {name: path, in: query, required: true, schema: {type: string}}
        - {name: offset, in: query, schema: {type: integer}}
        - {name: length, in: query, schema: {type: integer}}
        - {name: typed, in: query, schema: {type: boolean}, description: "Answer with the file's own media type. No script of a stored page runs."}
        - {name: download, in: query, schema: {type: boolean}, description: "Ask a browser to save the file under its name."}
        - {$ref: "#/components/parameters/ifMatch"}
        - {$ref: "#/components/parameters/ifNoneMatch"}
        - {$ref: "#/components/parameters/ifUnmodifiedSince"}
        - {$ref: "#/components/parameters/ifModifiedSince"}
        - {name: Range, in: header, schema: {type: string}}
        - {name: If-Range, in: header, schema: {type: string}}
      responses:
        "200":
          headers: {ETag: {$ref: "#/components/headers/ETag"}}
          description: Done.
          content: {application/octet-stream: {schema: {type: string, format: binary}}}
        "206":
          headers: {ETag: {$ref: "#/components/headers/ETag"}}
          description: The range.
          content: {application/octet-stream: {schema: {type: string, format: binary}}}
        "304": {description: The client has this version.}
        "416": {description: The range lies outside the file.}
        default: {$ref: "#/components/responses/Error"}
    put:
      operationId: writeFile
      summary: Give a file new content in one step. It makes missing folders, and the workspace. Content-Range is refused.
      parameters:
        - {$ref: "#/components/parameters/replicated"}
        - {$ref: "#/components/parameters/checkpoint"}
        - {$ref: "#/components/parameters/ifMatch"}
        - {$ref: "#/components/parameters/ifNoneMatch"}
        - {$ref: "#/components/parameters/ifUnmodifiedSince"}
        - {name: path, in: query, required: true, schema: {type: string}}
        - {name: mode, in: query, schema: {type: string}, description: "Octal."}
        - {name: umask, in: query, schema: {type: string}, description: "Octal. The default is 022."}
        - {name: parents, in: query, schema: {type: boolean}, description: "With false, a missing folder is an error. The default is true."}
      requestBody:
        required: true
        content:
          application/octet-stream: {schema: {type: string, format: binary}}
      responses:
        "200":
          headers: {ETag: {$ref: "#/components/headers/ETag"}}
          description: Done.
          content: {application/json: {schema: {$ref: "#/components/schemas/Info"}}}
        default: {$ref: "#/components/responses/Error"}
    delete:
      operationId: remove
      summary: Remove a file or a folder.
      parameters:
        - {$ref: "#/components/parameters/replicated"}
        - {$ref: "#/components/parameters/checkpoint"}
        - {$ref: "#/components/parameters/ifMatch"}
        - {$ref: "#/components/parameters/ifNoneMatch"}
        - {$ref: "#/components/parameters/ifUnmodifiedSince"}
        - {name: path, in: query, required: true, schema: {type: string}}
        - {name: recursive, in: query, schema: {type: boolean}}
      responses:
        "204": {description: "Done, and on disk."}
        default: {$ref: "#/components/responses/Error"}
  /v1/workspaces/{ws}/mkdir:
    parameters: [{$ref: "#/components/parameters/ws"}]
    post:
      operationId: mkdir
      summary: Make a folder.
      parameters:
        - {$ref: "#/components/parameters/replicated"}
        - {$ref: "#/components/parameters/checkpoint"}
        - {$ref: "#/components/parameters/ifMatch"}
        - {$ref: "#/components/parameters/ifNoneMatch"}
        - {$ref: "#/components/parameters/ifUnmodifiedSince"}
        - {name: path, in: query, required: true, schema: {type: string}}
        - {name: parents, in: query, schema: {type: boolean}}
        - {name: umask, in: query, schema: {type: string}, description: "Octal. The default is 022."}
      responses:
        "204": {description: "Done, and on disk."}
        default: {$ref: "#/components/responses/Error"}
  /v1/workspaces/{ws}/edit:
    parameters: [{$ref: "#/components/parameters/ws"}]
    post:
      operationId: edit
      summary: Replace the one occurrence of some text, in one step. With none or several, the code is invalid, and the message has a hint.
      parameters:
        - {$ref: "#/components/parameters/replicated"}
        - {$ref: "#/components/parameters/checkpoint"}
        - {$ref: "#/components/parameters/ifMatch"}
        - {$ref: "#/components/parameters/ifNoneMatch"}
        - {$ref: "#/components/parameters/ifUnmodifiedSince"}
        - {name: path, in: query, required: true, schema: {type: string}}
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: "#/components/schemas/Replacement"}}}
      responses:
        "200":
          headers: {ETag: {$ref: "#/components/headers/ETag"}}
          description: Done, and on disk.
          content: {application/json: {schema: {$ref: "#/components/schemas/Edited"}}}
        default: {$ref: "#/components/responses/Error"}
  /v1/workspaces/{ws}/mv:
    parameters: [{$ref: "#/components/parameters/ws"}]
    post:
      operationId: move
      summary: Rename, as mv(1) does with `to`, or as rename(2) does with `onto`.
      parameters:
        - {$ref: "#/components/parameters/replicated"}
        - {$ref: "#/components/parameters/checkpoint"}
        - {$ref: "#/components/parameters/ifMatch"}
        - {$ref: "#/components/parameters/ifNoneMatch"}
        - {$ref: "#/components/parameters/ifUnmodifiedSince"}
        - {name: path, in: query, required: true, schema: {type: string}}
        - {name: to, in: query, schema: {type: string}, description: "The new name, or a folder to move into. Give either this or onto."}
        - {name: onto, in: query, schema: {type: string}, description: "The new name, whatever has it now. A folder can replace only an empty folder, and nothing else can replace a folder."}
        - {name: no_replace, in: query, schema: {type: boolean}}
      responses:
        "204": {description: "Done, and on disk."}
        default: {$ref: "#/components/responses/Error"}
  /v1/workspaces/{ws}/append:
    parameters: [{$ref: "#/components/parameters/ws"}]
    post:
      operationId: appendFile
      summary: Add to the end of a file in one step. It makes a missing file, its folders and the workspace.
      parameters:
        - {$ref: "#/components/parameters/replicated"}
        - {$ref: "#/components/parameters/checkpoint"}
        - {$ref: "#/components/parameters/ifMatch"}
        - {$ref: "#/components/parameters/ifNoneMatch"}
        - {$ref: "#/components/parameters/ifUnmodifiedSince"}
        - {name: path, in: query, required: true, schema: {type: string}}
        - {name: umask, in: query, schema: {type: string}, description: "Octal. The default is 022."}
        - {name: parents, in: query, schema: {type: boolean}, description: "With false, a missing folder is an error. The default is true."}
      requestBody:
        required: true
        content:
          application/octet-stream: {schema: {type: string, format: binary}}
      responses:
        "200":
          headers: {ETag: {$ref: "#/components/headers/ETag"}}
          description: Done, and on disk.
          content: {application/json: {schema: {$ref: "#/components/schemas/Info"}}}
        default: {$ref: "#/components/responses/Error"}
  /v1/workspaces/{ws}/copy:
    parameters: [{$ref: "#/components/parameters/ws"}]
    post:
      operationId: copy
      summary: Copy a file or a folder by reference, in one step.
      parameters:
        - {$ref: "#/components/parameters/replicated"}
        - {$ref: "#/components/parameters/checkpoint"}
        - {name: path, in: query, required: true, schema: {type: string}}
        - {name: to, in: query, required: true, schema: {type: string}, description: "The new path, or a folder to copy into."}
        - {name: from, in: query, schema: {type: string}, description: "Another tree of the workspace that has the original, named as ws is."}
        - {name: no_replace, in: query, schema: {type: boolean}}
      responses:
        "200":
          headers: {ETag: {$ref: "#/components/headers/ETag"}}
          description: Done, and on disk.
          content: {application/json: {schema: {$ref: "#/components/schemas/Info"}}}
        default: {$ref: "#/components/responses/Error"}
  /v1/workspaces/{ws}/chmod:
    parameters: [{$ref: "#/components/parameters/ws"}]
    post:
      operationId: chmod
      summary: Set a mode, through a symlink.
      parameters:
        - {$ref: "#/components/parameters/replicated"}
        - {$ref: "#/components/parameters/checkpoint"}
        - {$ref: "#/components/parameters/ifMatch"}
        - {$ref: "#/components/parameters/ifNoneMatch"}
        - {$ref: "#/components/parameters/ifUnmodifiedSince"}
        - {name: path, in: query, required: true, schema: {type: string}}
        - {name: mode, in: query, required: true, schema: {type: string}, description: "Octal."}
      responses:
        "200":
          headers: {ETag: {$ref: "#/components/headers/ETag"}}
          description: Done, and on disk.
          content: {application/json: {schema: {$ref: "#/components/schemas/Info"}}}
        default: {$ref: "#/components/responses/Error"}
  /v1/workspaces/{ws}/times:
    parameters: [{$ref: "#/components/parameters/ws"}]
    post:
      operationId: setTimes
      summary: Set times, through a symlink. With neither, both become now.
      parameters:
        - {$ref: "#/components/parameters/replicated"}
        - {$ref: "#/components/parameters/checkpoint"}
        - {$ref: "#/components/parameters/ifMatch"}
        - {$ref: "#/components/parameters/ifNoneMatch"}
        - {$ref: "#/components/parameters/ifUnmodifiedSince"}
        - {name: path, in: query, required: true, schema: {type: string}}
        - {name: atime, in: query, schema: {type: string, format: date-time}}
        - {name: mtime, in: query, schema: {type: string, format: date-time}}
      responses:
        "200":
          headers: {ETag: {$ref: "#/components/headers/ETag"}}
          description: Done, and on disk.
          content: {application/json: {schema: {$ref: "#/components/schemas/Info"}}}
        default: {$ref: "#/components/responses/Error"}
  /v1/workspaces/{ws}/symlink:
    parameters: [{$ref: "#/components/parameters/ws"}]
    post:
      operationId: symlink
      summary: Make a symlink.
      parameters:
        - {$ref: "#/components/parameters/replicated"}
        - {$ref: "#/components/parameters/checkpoint"}
        - {name: path, in: query, required: true, schema: {type: string}}
        - {name: target, in: query, required: true, schema: {type: string}}
      responses:
        "200":
          headers: {ETag: {$ref: "#/components/headers/ETag"}}
          description: Done, and on disk.
          content: {application/json: {schema: {$ref: "#/components/schemas/Info"}}}
        default: {$ref: "#/components/responses/Error"}
  /v1/workspaces/{ws}/link:
    parameters: [{$ref: "#/components/parameters/ws"}]
    post:
      operationId: link
      summary: Give a file one more name.
      parameters:
        - {$ref: "#/components/parameters/replicated"}
        - {$ref: "#/components/parameters/checkpoint"}
        - {name: path, in: query, required: true, schema: {type: string}}
        - {name: to, in: query, required: true, schema: {type: string}, description: "The new name."}
      responses:
        "200":
          headers: {ETag: {$ref: "#/components/headers/ETag"}}
          description: Done, and on disk.
          content: {application/json: {schema: {$ref: "#/components/schemas/Info"}}}
        default: {$ref: "#/components/responses/Error"}
components:
  schemas:
    Imported:
      type: object
      required: [files, folders, bytes, failed, warnings, problems]
      properties:
        deleted: {type: integer, format: int64}
        files: {type: integer, format: int64}
        folders: {type: integer, format: int64}
        bytes: {type: integer, format: int64}
        failed: {type: integer, format: int64}
        warnings: {type: integer, format: int64}
        problems: {type: array, items: {$ref: "#/components/schemas/Problem"}}
    Info:
      type: object
      required: [path, name, type, mode, size, used, inode, links, uid, gid, atime, mtime, ctime, btime, rev, etag]
      properties:
        path: {$ref: "#/components/schemas/Text"}
        name: {$ref: "#/components/schemas/Text"}
        type: {type: string, enum: [file, dir, symlink, fifo, socket, char-device, block-device]}
        mode: {type: string}
        size: {type: integer, format: int64}
        used: {type: integer, format: int64}
        inode: {type: integer, format: int64}
        links: {type: integer, format: int64}
        uid: {type: integer, format: int64}
        gid: {type: integer, format: int64}
        target: {$ref: "#/components/schemas/Text"}
        atime: {type: string, format: date-time}
        mtime: {type: string, format: date-time}
        ctime: {type: string, format: date-time}
        btime: {type: string, format: date-time}
        rev: {type: integer, format: int64}
        etag: {type: string, description: "As the header ETag, with its quotes."}
    Replacement:
      type: object
      required: [old_text, new_text]
      properties:
        old_text: {$ref: "#/components/schemas/Text"}
        new_text: {$ref: "#/components/schemas/Text"}
        replace_all: {type: boolean, description: "Replace every occurrence."}
        more:
          type: array
          maxItems: 99
          description: "Further edits, each made on the result of the one before. If any fails, none is made."
          items:
            type: object
            required: [old_text, new_text]
            properties:
              old_text: {$ref: "#/components/schemas/Text"}
              new_text: {$ref: "#/components/schemas/Text"}
              replace_all: {type: boolean}
    Edited:
      type: object
      required: [etag, line, diff]
      properties:
        etag: {type: string, description: "Of the version that the edit has made."}
        line: {type: integer, description: "Where the first change is."}
        diff: {$ref: "#/components/schemas/Text"}
        truncated: {type: boolean, description: "The diff is cut at 64 KiB."}
    Match:
      type: object
      required: [path, text]
      properties:
        path: {$ref: "#/components/schemas/Text"}
        line: {type: integer, format: int64}
        text: {$ref: "#/components/schemas/Text"}
        truncated: {type: boolean}
        column: {type: integer, format: int64, description: "The byte at which a truncated line's first match starts, from 1."}
        context: {type: boolean, description: "The line is given only because a match is near it."}
        error: {type: string}
