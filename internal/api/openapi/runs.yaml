paths:
  /v1/backends:
    get:
      operationId: backends
      summary: The backends that the token may use.
      parameters:
        - {$ref: "#/components/parameters/limit"}
        - {$ref: "#/components/parameters/cursor"}
      responses:
        "200":
          headers: {Durafs-Cursor: {$ref: "#/components/headers/Cursor"}}
          description: Done.
          content: {application/json: {schema: {type: array, items: {$ref: "#/components/schemas/Backend"}}}}
        default: {$ref: "#/components/responses/Error"}
  /v1/workspaces/{ws}/exec:
    parameters: [{$ref: "#/components/parameters/ws"}]
    post:
      operationId: exec
      summary: Run code. It goes on if the client goes. Past the limit of runs, the code is EEXEC_BUSY, with status 429.
      parameters:
        - {$ref: "#/components/parameters/idempotencyKey"}
        - {name: detach, in: query, schema: {type: boolean}, description: "Answer with the first event alone."}
        - {name: save_output, in: query, schema: {type: boolean}, description: "Keep all of the output for a while after the run, and not only the end that its record has."}
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: "#/components/schemas/RunRequest"}}}
      responses:
        "200":
          description: One object on each line.
          content: {application/x-ndjson: {schema: {type: array, items: {$ref: "#/components/schemas/RunEvent"}}}}
        default: {$ref: "#/components/responses/Error"}
  /v1/workspaces/{ws}/runs:
    parameters: [{$ref: "#/components/parameters/ws"}]
    get:
      operationId: runs
      summary: The runs of the token's backends, on all trees, oldest first.
      parameters:
        - {$ref: "#/components/parameters/limit"}
        - {$ref: "#/components/parameters/cursor"}
      responses:
        "200":
          headers: {Durafs-Cursor: {$ref: "#/components/headers/Cursor"}}
          description: Done.
          content: {application/json: {schema: {type: array, items: {$ref: "#/components/schemas/Run"}}}}
        default: {$ref: "#/components/responses/Error"}
  /v1/workspaces/{ws}/runs/{id}:
    parameters: [{$ref: "#/components/parameters/ws"}, {$ref: "#/components/parameters/run"}]
    get:
      operationId: attach
      summary: A run's events, to its end. Of one that has ended, only the last output is kept.
      parameters:
        - {name: offset, in: query, schema: {type: integer, format: int64}, description: "The bytes of output to leave out."}
      responses:
        "200":
          description: One object on each line.
          content: {application/x-ndjson: {schema: {type: array, items: {$ref: "#/components/schemas/RunEvent"}}}}
        default: {$ref: "#/components/responses/Error"}
  /v1/workspaces/{ws}/runs/{id}/stdin:
    parameters: [{$ref: "#/components/parameters/ws"}, {$ref: "#/components/parameters/run"}]
    post:
      operationId: stdin
      summary: The rest of the standard input of a run with open_stdin. If the body breaks off, the run is cancelled.
      requestBody:
        required: true
        content: {application/octet-stream: {schema: {type: string, format: binary}}}
      responses:
        "204": {description: "The run has read it, or has ended."}
        default: {$ref: "#/components/responses/Error"}
  /v1/workspaces/{ws}/runs/{id}/terminal:
    parameters: [{$ref: "#/components/parameters/ws"}, {$ref: "#/components/parameters/run"}]
    get:
      operationId: terminal
      summary: The WebSocket of a run that has a terminal. Without an upgrade, it gives the record of any run.
      parameters:
        - {name: offset, in: query, schema: {type: integer, format: int64}, description: "The bytes of output to leave out. The default is all but the last 64 KiB."}
      responses:
        "101": {description: "Binary messages are the terminal's input and output. Each text message is a TerminalMessage."}
        "200":
          description: Done.
          content: {application/json: {schema: {$ref: "#/components/schemas/Run"}}}
        default: {$ref: "#/components/responses/Error"}
  /v1/workspaces/{ws}/runs/{id}/kill:
    parameters: [{$ref: "#/components/parameters/ws"}, {$ref: "#/components/parameters/run"}]
    post:
      operationId: kill
      summary: Cancel a run, and wait for its end.
      responses:
        "200":
          description: Done.
          content: {application/json: {schema: {$ref: "#/components/schemas/Run"}}}
        default: {$ref: "#/components/responses/Error"}
  /v1/workspaces/{ws}/offers/{backend}:
    parameters: [{$ref: "#/components/parameters/ws"}, {name: backend, in: path, required: true, schema: {type: string}}]
    get:
      operationId: offer
      summary: The WebSocket of `durafs mirror --offer`. Without an upgrade, it only checks the offer.
      responses:
        "204": {description: "The token may offer that backend."}
        default: {$ref: "#/components/responses/Error"}
components:
  schemas:
    Confinement:
      type: object
      required: [name]
      properties:
        name: {type: string}
        gaps: {type: array, items: {type: string}, description: "What it cannot stop."}
    Backend:
      type: object
      required: [id, type, default, read_only, network, timeout, memory_bytes, output_bytes]
      properties:
        id: {type: string}
        type: {type: string, enum: [native, shell, js]}
        default: {type: boolean}
        read_only: {type: boolean}
        network: {type: boolean, description: "Whether it can reach any host."}
        allow_net: {type: array, items: {type: string}, description: "The only domains that a shell backend can reach."}
        timeout: {type: string}
        memory_bytes: {type: integer, format: int64}
        output_bytes: {type: integer, format: int64}
        confinement: {$ref: "#/components/schemas/Confinement"}
        refusal: {type: string, description: "Why it cannot run."}
    RunRequest:
      type: object
      required: [source]
      properties:
        source: {$ref: "#/components/schemas/Text"}
        backend: {type: string}
        input: {description: "Any JSON, for a js module's default export."}
        env: {type: array, items: {$ref: "#/components/schemas/Text"}, description: "NAME=VALUE."}
        stdin: {$ref: "#/components/schemas/Text"}
        open_stdin: {type: boolean, description: "More standard input follows, on its own route."}
        timeout: {type: string, example: 90s, description: "At most the backend's."}
        atomic: {type: boolean}
        terminal:
          type: object
          description: Gives a native run a pseudo-terminal of this size. All its output is then stdout.
          properties:
            rows: {type: integer, minimum: 0, maximum: 65535, default: 24}
            cols: {type: integer, minimum: 0, maximum: 65535, default: 80}
        shell: {type: string, enum: [sh, bash], description: "What a native backend runs the source with. The default is sh."}
        dir: {allOf: [{$ref: "#/components/schemas/Text"}], description: "The working folder, from the tree's root. Not for a js backend."}
    Run:
      type: object
      required: [id, backend, tree, source, read_only, atomic, confinement, state, started, exit, output_bytes]
      properties:
        id: {type: integer, format: int64}
        backend: {type: string}
        tree: {type: string}
        source: {$ref: "#/components/schemas/Text"}
        read_only: {type: boolean}
        atomic: {type: boolean}
        terminal: {type: boolean}
        confinement: {$ref: "#/components/schemas/Confinement"}
        state: {type: string, enum: [running, exited, timed_out, cancelled, failed]}
        started: {type: string, format: date-time}
        ended: {type: string, format: date-time}
        exit: {type: integer, nullable: true}
        error: {$ref: "#/components/schemas/Text"}
        result: {nullable: true, description: "What a js module's default export returned."}
        output_bytes: {type: integer, format: int64}
        mark: {type: string, description: "A digest of its idempotency key and its request, if it had a key."}
        branch: {type: string, description: "Has the changes of an atomic run that were not merged."}
        checkpoint: {type: string, description: "Has the branch as the run found it, until that expires. A run that cannot write has none."}
        changes:
          type: object
          description: "What differed on the branch from the run's start to its end, whoever wrote it. It is set when a run that has a checkpoint ends."
          required: [count, paths]
          properties:
            count: {type: integer, description: "It leaves out the folders that came or went with what they hold."}
            paths: {type: array, maxItems: 100, items: {$ref: "#/components/schemas/Difference"}}
            too_many: {type: boolean, description: "Thousands of paths differed, so that they were neither counted nor listed."}
        sync_pending: {type: boolean}
        conflicts: {type: array, items: {$ref: "#/components/schemas/Text"}}
    TerminalMessage:
      type: object
      required: [type]
      properties:
        type: {type: string, enum: [resize, signal, started, offset, waiting, ended, error], description: "The client sends the first two."}
        rows: {type: integer, minimum: 0, maximum: 65535}
        cols: {type: integer, minimum: 0, maximum: 65535}
        signal: {type: string, enum: [SIGINT, SIGQUIT, SIGTSTP, SIGCONT, SIGHUP, SIGTERM, SIGKILL, SIGUSR1, SIGUSR2, SIGWINCH]}
        offset: {type: integer, format: int64, description: "The bytes of output before the next binary message."}
        run: {$ref: "#/components/schemas/Run"}
        error: {$ref: "#/components/schemas/Error"}
    RunEvent:
      type: object
      required: [type]
      properties:
        type: {type: string, enum: [started, output, waiting, ended]}
        run: {$ref: "#/components/schemas/Run"}
        stream: {type: string, enum: [stdout, stderr]}
        offset: {type: integer, format: int64, description: "The bytes of both streams before data."}
        data: {$ref: "#/components/schemas/Text"}
