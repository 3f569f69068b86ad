package server

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/durafs/durafs/internal/api"
	"github.com/durafs/durafs/internal/rawtext"
)

// withoutHostPaths returns a failure as a remote client may see it.
func (s *scope) withoutHostPaths(err error) error {
	code, message := codeOf(err), err.Error()
	// These name paths in the workspace, which may be spelled like the host's.
	if slices.Contains([]api.Code{api.CodeNotFound, api.CodeExists, api.CodeNotDir, api.CodeIsDir, api.CodeNotEmpty, api.CodeRefused}, code) && !strings.Contains(message, api.Extension) {
		return err
	}
	for ref := range s.named {
		ws, err := s.all.workspaces.Locate(ref)
		if err != nil {
			return api.Errorf(code, "the server cannot open workspace %s: run 'durafs status %[1]s' there to see why", ref.Name)
		}
		message = hideFolderOf(string(ws.Path), message)
	}
	hidden := wireError(err)
	hidden.Message = rawtext.String(message)
	return hidden
}

// hideFolderOf leaves a message only the names of a workspace's file, and of those beside it.
func hideFolderOf(file, message string) string {
	dir := filepath.Dir(file)
	if len(dir) < 2 {
		return message
	}
	return strings.NewReplacer(dir+"/", "", dir, "on the server").Replace(message)
}
