// Package ui is the web page of `durafs ui`. It is one more client of the daemon's API, so a token's rights hold for it.
//
// The frame:
//
//   - server.go has the routes, and door.go decides who gets in.
//   - visit.go is one request: it renders a page or a part of one, and ends an action with a notice (notices.go).
//   - failure.go words what has gone wrong, and funcs.go has what the templates can call.
//   - links.go makes URLs, and content.go sends a file's bytes.
//   - live.go tells an open page that something has changed, and project.go keeps up with the user's own folder.
//
// Each view has a file here, and like-named ones in templates and static:
//
//   - home.go lists the workspaces, and overview.go the branches of one, which graph.go draws.
//   - review.go and compare.go show changes (changes.go, filetree.go), and apply.go acts on them.
//   - files.go shows a path at any point in history (files_*.go), beside search.go, upload.go and share.go.
//   - timeline*.go list a branch's past, and undo.go and restore.go go back to it.
//   - run*.go show one run, and health*.go a workspace's state and space.
//
// Names, contents and output are an agent's untrusted text. They reach a page only through html/template's
// escaping, so nothing here makes a template.HTML, and no script makes markup from text.
//
// The folder browser has the tests, which e2e runs.
package ui
