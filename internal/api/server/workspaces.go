package server

import (
	"slices"

	"github.com/durafs/durafs/internal/api"
	"github.com/durafs/durafs/internal/rawtext"
	"github.com/durafs/durafs/internal/runner"
	"github.com/durafs/durafs/internal/tokens"
)

func workspaceRoutes() []route {
	return []route{
		{"GET /v1/workspaces", tokens.Read, serveList, "label limit cursor", lenient},
		{"GET /v1/workspaces/{ws}", tokens.Read, serveDescribe, "", lenient},
		{"GET /v1/workspaces/{ws}/locate", tokens.Read, serveLocate, "", lenient},
		{"DELETE /v1/workspaces/{ws}", tokens.Delete, serveDelete, "purge", 0},
		{"POST /v1/workspaces/{ws}/check", tokens.Read, serveCheck, "", lenient},
		{"POST /v1/workspaces/{ws}/gc", tokens.History, serveGC, "checkpoints", 0},
		{"GET /v1/workspaces/{ws}/quota", tokens.Read, serveQuota, "", lenient},
		{"PUT /v1/workspaces/{ws}/quota", tokens.Host, serveSetQuota, "bytes", lenient},
		{"POST /v1/workspaces/{ws}/backup", tokens.Host, serveBackup, "to", lenient},
	}
}

func serveList(c *call) error {
	wanted := c.labels()
	list, err := c.workspaces.List(c.r.Context())
	list = slices.DeleteFunc(list, func(ws api.Summary) bool { return !ws.Labels.Include(wanted) })
	return answerList(c, list, func(ws api.Summary) string { return string(ws.Name) }, err)
}

func serveDescribe(c *call) error {
	ref, err := c.ref()
	if err != nil {
		return err
	}
	return c.answer(c.workspaces.Describe(c.r.Context(), ref))
}

func serveLocate(c *call) error {
	ref, err := c.ref()
	if err != nil {
		return err
	}
	return c.answer(c.workspaces.Locate(ref))
}

func serveDelete(c *call) error {
	purge := c.flag("purge")
	ref, err := c.ref()
	if err != nil {
		return err
	}
	if purge && ref.Tree != (api.Tree{}) {
		return api.Errorf(api.CodeInvalid, "only a whole workspace is purged: delete the branch or snapshot, and then run 'durafs gc'")
	}
	if err := c.guardQuota(ref); err != nil {
		return err
	}
	if purge {
		return c.lifecycles.Purge(c.r.Context(), ref)
	}
	return c.workspaces.Delete(c.r.Context(), ref)
}

func serveBackup(c *call) error {
	path := c.required("to")
	ref, err := c.ref()
	if err != nil {
		return err
	}
	return c.answer(c.workspaces.Backup(c.r.Context(), ref, path))
}

func serveCheck(c *call) error {
	return c.read(func(h Hold) error {
		found, err := h.Workspace.Check(c.r.Context())
		report := api.CheckReport{Nodes: found.Nodes, Blobs: found.Blobs, Bytes: found.Bytes, Problems: []api.Problem{}}
		for _, p := range found.Problems {
			report.Problems = append(report.Problems, api.Problem{Tree: api.ShortSelector(p.Ref), Path: rawtext.String(p.Path), Detail: rawtext.String(p.Detail), Mended: p.Mended})
		}
		if err != nil {
			return err
		}
		ofRuns, err := runner.CheckRecords(h.Workspace)
		for _, detail := range ofRuns {
			report.Problems = append(report.Problems, api.Problem{Detail: rawtext.String(detail)})
		}
		if len(report.Problems) > 0 {
			err = nil // damage that keeps the records from being read is in the report
		}
		return c.answer(report, err)
	})
}

func serveGC(c *call) error {
	checkpoints := c.flag("checkpoints")
	return c.read(func(h Hold) error {
		if checkpoints {
			if err := h.Workspace.ForgetPast(); err != nil {
				return err
			}
		}
		got, err := h.Workspace.GC(c.r.Context())
		if err == nil {
			err = runner.MendRecords(h.Workspace)
		}
		result := api.Collected{Blobs: got.Blobs, FileBytesBefore: got.FileBytesBefore, FileBytesAfter: got.FileBytesAfter}
		if err == nil {
			result.Checkpoints, err = h.Workspace.CountCheckpoints()
		}
		return c.answer(result, err)
	})
}
