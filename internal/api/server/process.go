package server

import (
	"slices"

	"github.com/durafs/durafs/internal/api"
	"github.com/durafs/durafs/internal/tokens"
)

func daemonRoutes() []route {
	return []route{
		{"GET /health", tokens.Public, serveHealth, "", lenient},
		{"GET /v1/openapi.yaml", tokens.Read, serveOpenAPI, "", lenient},
		{"GET /v1/hello", tokens.Read, serveHello, "", lenient},
		{"GET /v1/status", tokens.Read, serveStatus, "", lenient},
		{"POST /v1/stop", tokens.Host, serveStop, "force", lenient},
		{"POST /v1/mounts", tokens.Host, serveMount, "", lenient},
		{"DELETE /v1/mounts", tokens.Host, serveUnmount, "dir force", 0},
		{"GET /v1/mounts/wait", tokens.Host, serveAwaitUnmount, "dir", lenient},
		{"POST /v1/exports", tokens.Host, serveNFSExport, "", lenient},
		{"DELETE /v1/exports", tokens.Host, serveNFSUnexport, "workspace force", 0},
		{"POST /v1/mirrors", tokens.Host, serveMirror, "", lenient},
		{"GET /v1/mirrors", tokens.Host, serveMirrors, "dir", lenient},
		{"POST /v1/mirrors/sync", tokens.Host, serveSyncMirror, "dir", lenient},
		{"POST /v1/projects/runs", tokens.Host, serveProjectRun, "", 0},
	}
}

func serveHello(c *call) error {
	return c.answer(c.process.Hello())
}

func serveStatus(c *call) error {
	status := c.process.Status()
	var err error
	status.Mirrors, err = c.mirrors.Mirrors(c.r.Context(), "")
	return c.answer(status, err)
}

func serveStop(c *call) error {
	force := c.flag("force")
	if c.badRequest != nil {
		return c.badRequest
	}
	return c.answerParting(c.process.Stop(c.r.Context(), force))
}

func serveHealth(c *call) error {
	if c.draining {
		return c.errDraining()
	}
	if _, err := c.process.Hello(); err != nil {
		return err
	}
	// This is no failure of the check: a restart would lose those changes.
	troubled := func(ws api.Summary) bool { return ws.Failure != "" || ws.Replica.Failure != "" }
	status := "ok"
	if slices.ContainsFunc(c.process.Status().Open, troubled) {
		status = "degraded"
	}
	return c.answer(map[string]string{"status": status}, nil)
}

func serveOpenAPI(c *call) error {
	_, err := c.stream("application/yaml").Write([]byte(api.OpenAPI()))
	return err
}
