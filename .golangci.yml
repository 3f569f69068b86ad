version: "2"

linters:
  default: standard
  enable:
    - bodyclose
    - depguard
    - errorlint
    - gocritic
    - misspell
    - nilerr
    - nolintlint
    - revive
    - rowserrcheck
    - unconvert
    - unparam
  settings:
    nolintlint:
      require-explanation: true
      require-specific: true
      allow-unused: true # some apply to one system only
    depguard:
      # Each layer knows only those beneath it.
      rules:
        vfscore:
          files: ["**/vfscore/**", "!$test"]
          list-mode: lax
          allow: [github.com/durafs/durafs/vfscore]
          deny:
            - pkg: github.com/durafs/durafs
              desc: the core imports nothing of ours
        billyfs:
          files: ["**/billyfs/**", "!$test"]
          list-mode: lax
          allow: [github.com/durafs/durafs/vfscore, github.com/durafs/durafs/internal/symlink]
          deny:
            - pkg: github.com/durafs/durafs
              desc: a view imports only the core
        paths:
          files: ["**/internal/codec/**", "**/internal/gitignore/**", "**/internal/treepath/**", "!$test"]
          list-mode: lax
          allow: [github.com/durafs/durafs/vfscore, github.com/durafs/durafs/internal/codec]
          deny:
            - pkg: github.com/durafs/durafs
              desc: these lie beneath hostdir and sync
        merging:
          files: ["**/internal/linemerge/**", "**/internal/gitrepo/**", "**/internal/review/**", "!$test"]
          list-mode: lax
          allow:
            - github.com/durafs/durafs/vfscore
            - github.com/durafs/durafs/internal/api$
            - github.com/durafs/durafs/internal/bom
            - github.com/durafs/durafs/internal/gitignore
            - github.com/durafs/durafs/internal/gitrepo
            - github.com/durafs/durafs/internal/linemerge
            - github.com/durafs/durafs/internal/patch
            - github.com/durafs/durafs/internal/rawtext
            - github.com/durafs/durafs/internal/treepath
          deny:
            - pkg: github.com/durafs/durafs
              desc: a review and an apply know only trees
        hostdir:
          files: ["**/internal/hostdir/**", "!$test"]
          list-mode: lax
          allow:
            - github.com/durafs/durafs/vfscore
            - github.com/durafs/durafs/internal/codec
            - github.com/durafs/durafs/internal/gitignore
            - github.com/durafs/durafs/internal/treepath
          deny:
            - pkg: github.com/durafs/durafs
              desc: the host-folder layer knows nothing of its users
        sync:
          files: ["**/sync/**", "!$test"]
          list-mode: lax
          allow:
            - github.com/durafs/durafs/vfscore
            - github.com/durafs/durafs/internal/codec
            - github.com/durafs/durafs/internal/gitignore
            - github.com/durafs/durafs/internal/hostdir
            - github.com/durafs/durafs/internal/treepath
          deny:
            - pkg: github.com/durafs/durafs
              desc: sync imports only the core, and the host-folder layer
        adapters:
          files: ["**/fusefs/**", "**/nfsd/**", "!$test"]
          list-mode: lax
          allow:
            - github.com/durafs/durafs/vfscore
            - github.com/durafs/durafs/billyfs
            - github.com/durafs/durafs/nfsd/internal
            - github.com/durafs/durafs/internal/fusehost
          deny:
            - pkg: github.com/durafs/durafs
              desc: a protocol adapter imports only billyfs and the core's types
        helpers:
          files: ["**/internal/agekeys/**", "**/internal/allownet/**", "**/internal/bom/**", "**/internal/durable/**", "**/internal/fusehost/**", "**/internal/glob/**", "**/internal/rawtext/**", "**/internal/symlink/**", "!$test"]
          list-mode: lax
          deny: &internal
            - pkg: github.com/durafs/durafs/internal
              desc: a package imports only those above it in docs/architecture.md
        tools:
          files: ["**/internal/filetools/**", "**/internal/transfer/**", "**/internal/patch/**", "!$test"]
          list-mode: lax
          allow:
            - github.com/durafs/durafs/internal/api$
            - github.com/durafs/durafs/internal/bom
            - github.com/durafs/durafs/internal/filetools
            - github.com/durafs/durafs/internal/gitignore
            - github.com/durafs/durafs/internal/glob
            - github.com/durafs/durafs/internal/hostdir
            - github.com/durafs/durafs/internal/rawtext
            - github.com/durafs/durafs/internal/treepath
          deny: *internal
        runner:
          files: ["**/internal/runner/**", "!$test"]
          list-mode: lax
          allow:
            - github.com/durafs/durafs/internal/allownet
            - github.com/durafs/durafs/internal/api$
            - github.com/durafs/durafs/internal/rawtext
            - github.com/durafs/durafs/internal/runner
            - github.com/durafs/durafs/internal/gitignore
            - github.com/durafs/durafs/internal/glob
            - github.com/durafs/durafs/internal/linemerge
            - github.com/durafs/durafs/internal/patch
            - github.com/durafs/durafs/internal/symlink
          deny: *internal
        replica:
          files: ["**/internal/replica/**", "!$test"]
          list-mode: lax
          allow:
            - github.com/durafs/durafs/internal/agekeys
            - github.com/durafs/durafs/internal/durable
          deny: *internal
        attach:
          files: ["**/internal/attach/**", "!$test"]
          list-mode: lax
          allow:
            - github.com/durafs/durafs/internal/api$
            - github.com/durafs/durafs/internal/rawtext
            - github.com/durafs/durafs/internal/replica
          deny: *internal
        # These lists are closed, so that a client brings no server, core or interpreter with it.
        events:
          files: ["**/internal/events/**", "!$test"]
          list-mode: lax
          allow: [github.com/durafs/durafs/internal/api$, github.com/durafs/durafs/internal/rawtext]
          deny: *internal
        wire:
          files: ["**/internal/api/*.go", "!$test"]
          list-mode: strict
          allow: [$gostd, github.com/dustin/go-humanize, github.com/durafs/durafs/internal/rawtext]
        transport:
          files: ["**/internal/api/transport/**", "!$test"]
          list-mode: strict
          allow: [$gostd, github.com/durafs/durafs/internal/api$]
        admin:
          files: ["**/internal/api/admin/**", "!$test"]
          list-mode: strict
          allow:
            - $gostd
            - github.com/coder/websocket
            - github.com/durafs/durafs/client
            - github.com/durafs/durafs/internal/api$
            - github.com/durafs/durafs/internal/api/transport
        client:
          files: ["**/client/*.go", "!$test"]
          list-mode: strict
          allow:
            - $gostd
            - github.com/durafs/durafs/internal/api$
            - github.com/durafs/durafs/internal/api/transport
            - github.com/durafs/durafs/internal/glob
            - github.com/durafs/durafs/internal/rawtext
            - github.com/durafs/durafs/internal/tokens
        tokens:
          files: ["**/internal/tokens/**", "!$test"]
          list-mode: strict
          allow: [$gostd, github.com/durafs/durafs/internal/api$, github.com/durafs/durafs/internal/rawtext, golang.org/x/sync/errgroup]
        shares:
          files: ["**/internal/shares/**", "!$test"]
          list-mode: lax
          allow: [github.com/durafs/durafs/internal/api$, github.com/durafs/durafs/internal/durable, github.com/durafs/durafs/internal/rawtext]
          deny: *internal
        api:
          files: ["**/internal/api/**", "!$test"]
          list-mode: lax
          deny:
            - {pkg: github.com/durafs/durafs/internal/mcp, desc: it is built on api}
            - {pkg: github.com/durafs/durafs/internal/daemon, desc: it is built on api}
            - {pkg: github.com/durafs/durafs/internal/doctor, desc: it is built on api}
            - {pkg: github.com/durafs/durafs/internal/cli, desc: it is built on api}
        mcp:
          files: ["**/internal/mcp/**", "!$test"]
          list-mode: lax
          deny:
            - {pkg: github.com/durafs/durafs/internal/api/server, desc: the tools reach a workspace only through a client}
            - {pkg: github.com/durafs/durafs/internal/daemon, desc: it is built on mcp}
            - {pkg: github.com/durafs/durafs/internal/doctor, desc: it is built on mcp}
            - {pkg: github.com/durafs/durafs/internal/cli, desc: it is built on mcp}
        ui:
          files: ["**/internal/ui/**", "!$test"]
          list-mode: lax
          allow:
            - github.com/durafs/durafs/client
            - github.com/durafs/durafs/internal/api$
            - github.com/durafs/durafs/internal/api/admin
            - github.com/durafs/durafs/internal/api/transport
            - github.com/durafs/durafs/internal/bom
            - github.com/durafs/durafs/internal/rawtext
            - github.com/durafs/durafs/internal/ui
          deny:
            - {pkg: github.com/durafs/durafs, desc: the page reaches a workspace only through a client}
        # The daemon's parts, in order. Each imports only earlier ones, and none imports the daemon.
        daemon-places:
          files: ["**/internal/daemon/places/**", "!$test"]
          list-mode: lax
          allow:
            - github.com/durafs/durafs/internal/api$
            - github.com/durafs/durafs/internal/fusehost
            - github.com/durafs/durafs/internal/symlink
          deny: *internal
        daemon-home:
          files: ["**/internal/daemon/home/**", "!$test"]
          list-mode: lax
          allow:
            - github.com/durafs/durafs/internal/api$
            - github.com/durafs/durafs/internal/daemon/places
            - github.com/durafs/durafs/internal/rawtext
            - github.com/durafs/durafs/internal/tokens
          deny: *internal
        daemon-records:
          files: ["**/internal/daemon/records/**", "!$test"]
          list-mode: lax
          allow:
            - github.com/durafs/durafs/internal/api$
            - github.com/durafs/durafs/internal/daemon/home
            - github.com/durafs/durafs/internal/daemon/places
            - github.com/durafs/durafs/internal/durable
            - github.com/durafs/durafs/internal/rawtext
          deny: *internal
        daemon-launch:
          files: ["**/internal/daemon/launch/**", "!$test"]
          list-mode: lax
          allow:
            - github.com/durafs/durafs/internal/api$
            - github.com/durafs/durafs/internal/api/admin
            - github.com/durafs/durafs/internal/api/transport
            - github.com/durafs/durafs/internal/daemon/home
            - github.com/durafs/durafs/internal/daemon/records
          deny: *internal
        daemon-crowd:
          files: ["**/internal/daemon/crowd/**", "!$test"]
          list-mode: lax
          allow:
            - github.com/durafs/durafs/internal/api$
          deny: *internal
        daemon-workspaces:
          files: ["**/internal/daemon/workspaces/**", "!$test"]
          list-mode: lax
          allow:
            - github.com/durafs/durafs/internal/agekeys
            - github.com/durafs/durafs/internal/api$
            - github.com/durafs/durafs/internal/api/server
            - github.com/durafs/durafs/internal/daemon/home
            - github.com/durafs/durafs/internal/durable
            - github.com/durafs/durafs/internal/events
            - github.com/durafs/durafs/internal/rawtext
            - github.com/durafs/durafs/internal/replica
            - github.com/durafs/durafs/internal/transfer
          deny: *internal
        daemon-mounts:
          files: ["**/internal/daemon/mounts/**", "!$test"]
          list-mode: lax
          allow:
            - github.com/durafs/durafs/internal/api$
            - github.com/durafs/durafs/internal/daemon/home
            - github.com/durafs/durafs/internal/daemon/places
            - github.com/durafs/durafs/internal/daemon/records
            - github.com/durafs/durafs/internal/daemon/workspaces
            - github.com/durafs/durafs/internal/rawtext
          deny: *internal
        daemon-mirrors:
          files: ["**/internal/daemon/mirrors/**", "!$test"]
          list-mode: lax
          allow:
            - github.com/durafs/durafs/internal/api$
            - github.com/durafs/durafs/internal/api/admin
            - github.com/durafs/durafs/internal/api/transport
            - github.com/durafs/durafs/internal/api/syncclient
            - github.com/durafs/durafs/internal/daemon/home
            - github.com/durafs/durafs/internal/daemon/mounts
            - github.com/durafs/durafs/internal/daemon/places
            - github.com/durafs/durafs/internal/daemon/records
            - github.com/durafs/durafs/internal/daemon/workspaces
            - github.com/durafs/durafs/internal/fusehost
            - github.com/durafs/durafs/internal/rawtext
          deny: *internal
        daemon-runs:
          files: ["**/internal/daemon/runs/**", "!$test"]
          list-mode: lax
          allow:
            - github.com/durafs/durafs/internal/api$
            - github.com/durafs/durafs/internal/daemon/home
            - github.com/durafs/durafs/internal/daemon/mirrors
            - github.com/durafs/durafs/internal/daemon/places
            - github.com/durafs/durafs/internal/daemon/records
            - github.com/durafs/durafs/internal/daemon/workspaces
            - github.com/durafs/durafs/internal/fusehost
            - github.com/durafs/durafs/internal/events
            - github.com/durafs/durafs/internal/rawtext
            - github.com/durafs/durafs/internal/runner
          deny: *internal
        daemon-projects:
          files: ["**/internal/daemon/projects/**", "!$test"]
          list-mode: lax
          allow:
            - github.com/durafs/durafs/internal/api$
            - github.com/durafs/durafs/internal/daemon/home
            - github.com/durafs/durafs/internal/daemon/places
            - github.com/durafs/durafs/internal/daemon/workspaces
            - github.com/durafs/durafs/internal/durable
            - github.com/durafs/durafs/internal/gitignore
            - github.com/durafs/durafs/internal/hostdir
            - github.com/durafs/durafs/internal/rawtext
            - github.com/durafs/durafs/internal/review
            - github.com/durafs/durafs/internal/treepath
          deny: *internal
        daemon:
          files: ["**/internal/daemon/**", "!$test"]
          list-mode: lax
          deny:
            - {pkg: github.com/durafs/durafs/internal/daemon/testrig, desc: it is for tests}
            - {pkg: github.com/durafs/durafs/internal/doctor, desc: it is built on daemon}
            - {pkg: github.com/durafs/durafs/internal/cli, desc: it is built on daemon}
        connect:
          files: ["**/internal/connect/**", "!$test"]
          list-mode: lax
          allow:
            - github.com/durafs/durafs/internal/api$
            - github.com/durafs/durafs/internal/api/admin
            - github.com/durafs/durafs/internal/api/transport
            - github.com/durafs/durafs/internal/daemon/home
            - github.com/durafs/durafs/internal/daemon/launch
            - github.com/durafs/durafs/internal/daemon/records
            - github.com/durafs/durafs/internal/replica
          deny: *internal
        hostcopy:
          files: ["**/internal/hostcopy/**", "!$test"]
          list-mode: lax
          allow:
            - github.com/durafs/durafs/internal/api$
            - github.com/durafs/durafs/internal/api/admin
            - github.com/durafs/durafs/internal/api/transport
            - github.com/durafs/durafs/internal/transfer
          deny: *internal
        localrun:
          files: ["**/internal/localrun/**", "!$test"]
          list-mode: lax
          allow:
            - github.com/durafs/durafs/internal/allownet
            - github.com/durafs/durafs/internal/api$
            - github.com/durafs/durafs/internal/api/admin
            - github.com/durafs/durafs/internal/api/transport
            - github.com/durafs/durafs/internal/daemon/home
            - github.com/durafs/durafs/internal/daemon/places
            - github.com/durafs/durafs/internal/rawtext
            - github.com/durafs/durafs/internal/runner/native
          deny: *internal
        cli:
          files: ["**/internal/cli/**", "!$test"]
          list-mode: lax
          deny:
            - {pkg: github.com/durafs/durafs/internal/api/server, desc: a command reaches a workspace only through a client}
            - {pkg: github.com/durafs/durafs/internal/transfer, desc: hostcopy drives imports and exports}
        doctor:
          files: ["**/internal/doctor/**", "!$test"]
          list-mode: lax
          deny:
            - {pkg: github.com/durafs/durafs/internal/cli, desc: it is built on doctor}
        main:
          files: ["**/cmd/durafs/**", "!$test"]
          list-mode: strict
          allow: [$gostd, github.com/durafs/durafs/internal/cli]
        sql:
          files: ["$all", "!**/vfscore/internal/store/**", "!$test"]
          list-mode: lax
          deny:
            - pkg: database/sql
              desc: all SQL sits in vfscore/internal/store
            - pkg: modernc.org/sqlite
              desc: all SQL sits in vfscore/internal/store
  exclusions:
    presets: [std-error-handling]

formatters:
  enable: [gofmt]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
