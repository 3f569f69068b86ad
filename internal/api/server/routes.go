package server

import (
	"net/http"

	"github.com/durafs/durafs/internal/api"
	"github.com/durafs/durafs/internal/replica"
	"github.com/durafs/durafs/internal/tokens"
	"github.com/durafs/durafs/sync"
)

type route struct {
	pattern string
	needs   tokens.Right
	serve   func(*call) error
}

func routes() []route {
	return []route{
		{"GET /health", tokens.Public, serveHealth},
		{"GET /v1/openapi.yaml", tokens.Read, serveOpenAPI},
		{"GET /v1/hello", tokens.Read, serveHello},
		{"GET /v1/status", tokens.Read, serveStatus},
		{"POST /v1/stop", tokens.Host, serveStop},
		{"POST /v1/mounts", tokens.Host, serveMount},
		{"DELETE /v1/mounts", tokens.Host, serveUnmount},
		{"GET /v1/mounts/wait", tokens.Host, serveAwaitUnmount},
		{"POST /v1/exports", tokens.Host, serveNFSExport},
		{"DELETE /v1/exports", tokens.Host, serveNFSUnexport},
		{"POST /v1/mirrors", tokens.Host, serveMirror},
		{"GET /v1/mirrors", tokens.Host, serveMirrors},
		{"POST /v1/mirrors/sync", tokens.Host, serveSyncMirror},
		{"POST /v1/projects/runs", tokens.Host, serveProjectRun},

		{"GET /v1/workspaces", tokens.Read, serveList},
		{"GET /v1/workspaces/{ws}", tokens.Read, serveDescribe},
		{"GET /v1/workspaces/{ws}/locate", tokens.Read, serveLocate},
		{"DELETE /v1/workspaces/{ws}", tokens.Write, serveDelete},
		{"POST /v1/workspaces/{ws}/check", tokens.Read, serveCheck},
		{"POST /v1/workspaces/{ws}/gc", tokens.Write, serveGC},
		{"GET /v1/workspaces/{ws}/quota", tokens.Read, serveQuota},
		{"PUT /v1/workspaces/{ws}/quota", tokens.Host, serveSetQuota},
		{"POST /v1/workspaces/{ws}/flush", tokens.Write, serveFlush},
		{"POST /v1/workspaces/{ws}/replica/check", tokens.Read, serveReplicaCheck((*replica.Workspace).Verify)},
		{"POST /v1/workspaces/{ws}/replica/mend", tokens.Write, serveReplicaCheck((*replica.Workspace).Mend)},
		{"POST /v1/workspaces/{ws}/backup", tokens.Host, serveBackup},
		{"POST /v1/workspaces/{ws}/import", tokens.Write, serveImport},
		{"GET /v1/workspaces/{ws}/export", tokens.Read, serveExport},

		{"POST /v1/workspaces/{ws}/snapshot", tokens.Write, serveSnapshot},
		{"POST /v1/workspaces/{ws}/fork", tokens.Write, serveFork},
		{"GET /v1/workspaces/{ws}/log", tokens.Read, serveLog},
		{"GET /v1/workspaces/{ws}/trees", tokens.Read, serveTrees},
		{"GET /v1/workspaces/{ws}/diff", tokens.Read, serveDiff},
		{"GET /v1/workspaces/{ws}/patch", tokens.Read, servePatch},
		{"POST /v1/workspaces/{ws}/restore", tokens.Write, serveRestore},
		{"POST /v1/workspaces/{ws}/merge", tokens.Write, serveMerge},
		{"GET /v1/workspaces/{ws}/branches", tokens.Read, serveBranches},
		{"GET /v1/workspaces/{ws}/origin", tokens.Read, serveOrigin},
		{"GET /v1/workspaces/{ws}/review", tokens.Read, serveReview},
		{"GET /v1/workspaces/{ws}/review/patch", tokens.Read, serveReviewPatch},
		{"POST /v1/workspaces/{ws}/apply", tokens.Write, serveApply},
		{"GET /v1/workspaces/{ws}/checkpoints", tokens.Read, serveCheckpoints},
		{"POST /v1/workspaces/{ws}/undo", tokens.Write, serveUndo},
		{"POST /v1/workspaces/{ws}/redo", tokens.Write, serveRedo},
		{"POST /v1/workspaces/{ws}/restore/paths", tokens.Write, serveRestorePaths},
		{"GET /v1/workspaces/{ws}/deleted", tokens.Read, serveDeleted},
		{"POST /v1/workspaces/{ws}/undelete", tokens.Write, serveUndelete},

		{"GET /v1/workspaces/{ws}/ls", tokens.Read, serveLs},
		{"GET /v1/workspaces/{ws}/stat", tokens.Read, serveStat},
		{"GET /v1/workspaces/{ws}/find", tokens.Read, serveFind},
		{"GET /v1/workspaces/{ws}/grep", tokens.Read, serveGrep},
		{"GET /v1/workspaces/{ws}/file", tokens.Read, serveCat},
		{"PUT /v1/workspaces/{ws}/file", tokens.Write, servePut},
		{"DELETE /v1/workspaces/{ws}/file", tokens.Write, serveRemove},
		{"POST /v1/workspaces/{ws}/edit", tokens.Write, serveEdit},
		{"POST /v1/workspaces/{ws}/mkdir", tokens.Write, serveMkdir},
		{"POST /v1/workspaces/{ws}/mv", tokens.Write, serveMove},

		{"GET /v1/workspaces/{ws}/changes", tokens.Read, serveChanges},
		{"POST /v1/workspaces/{ws}/sync/open", tokens.Read, serveSyncOpen},
		{"POST /v1/workspaces/{ws}/sync/pull", tokens.Read, serveSync(sync.OpPull)},
		{"POST /v1/workspaces/{ws}/sync/fetch", tokens.Read, serveSync(sync.OpFetch)},
		{"POST /v1/workspaces/{ws}/sync/wait", tokens.Read, serveSync(sync.OpWait)},
		{"POST /v1/workspaces/{ws}/sync/push", tokens.Write, serveSync(sync.OpPush)},

		// The backend's settings decide whether these write.
		{"GET /v1/backends", tokens.Read, serveBackends},
		{"POST /v1/workspaces/{ws}/exec", tokens.Read, serveExec},
		{"GET /v1/workspaces/{ws}/runs", tokens.Read, serveRuns},
		{"GET /v1/workspaces/{ws}/runs/{id}", tokens.Read, serveAttach},
		{"POST /v1/workspaces/{ws}/runs/{id}/stdin", tokens.Read, serveStdin},
		{"POST /v1/workspaces/{ws}/runs/{id}/kill", tokens.Read, serveKill},
		{"GET /v1/workspaces/{ws}/offers/{backend}", tokens.Read, serveOffer},

		{"/", tokens.Read, serveUnknown},
	}
}

// NewHandler returns the routes. It checks no credentials: whoever can reach it
// has the daemon's rights.
func NewHandler(service Service) http.Handler {
	mux, limits := http.NewServeMux(), newBudgets()
	for _, route := range routes() {
		mux.HandleFunc(route.pattern, func(w http.ResponseWriter, r *http.Request) {
			c := newCall(service, limits, w, r)
			c.finish(c.serveOrForward(service, route))
		})
	}
	return mux
}

func serveUnknown(c *call) error {
	return api.Errorf(api.CodeNotFound, "there is no route %s %s", c.r.Method, c.r.URL.EscapedPath())
}
