package client

import (
	"context"
	"io"
	"net/http"
	"net/url"

	"github.com/durafs/durafs/internal/api"
	"github.com/durafs/durafs/internal/api/transport"
)

// List lists a folder.
func (w Workspace) List(ctx context.Context, path string, emit func(Info) error) error {
	return transport.FetchLines(ctx, w.tree().Request(http.MethodGet, "/ls", url.Values{"path": {path}}), emit)
}

// ListPage returns one page of a folder's entries, and the cursor of the next page, which is empty after the last.
func (w Workspace) ListPage(ctx context.Context, path string, page Page) (entries []Info, next string, err error) {
	return fetchPage[Info](ctx, w.tree().Request(http.MethodGet, "/ls", url.Values{"path": {path}}), page)
}

// ListPageUnsorted is ListPage in the order in which the folder is stored. Its cost does not grow with the folder.
func (w Workspace) ListPageUnsorted(ctx context.Context, path string, page Page) (entries []Info, next string, err error) {
	return fetchPage[Info](ctx, w.tree().Request(http.MethodGet, "/ls", url.Values{"path": {path}, "unsorted": transport.Bool(true)}), page)
}

// Stat describes a node.
func (w Workspace) Stat(ctx context.Context, path string, follow bool) (Info, error) {
	return transport.Fetch[Info](ctx, w.tree().Request(http.MethodGet, "/stat", url.Values{"path": {path}, "follow": transport.Bool(follow)}))
}

// Cat copies one version of a file to out: length bytes from offset, or all the rest if length is negative.
// It resumes after a lost connection, and fails with CodePrecondition if the file has changed by then.
func (w Workspace) Cat(ctx context.Context, path string, offset, length int64, out io.Writer) error {
	d := w.download(ctx, path, "", offset, length)
	defer d.close()
	_, err := io.Copy(out, d)
	return err
}

// ExportArchive copies the files under folder to out, as tar, tar.gz or zip.
func (w Workspace) ExportArchive(ctx context.Context, folder, format string, out io.Writer) error {
	r := w.tree().Request(http.MethodGet, "/export", url.Values{"path": {folder}, "format": {format}})
	return transport.Exchange(ctx, r, func(answer *transport.Answer) error {
		if answer.Header.Get("Content-Type") == api.MediaTree {
			return errOlder("archives")
		}
		_, err := io.Copy(out, answer)
		return err
	})
}
