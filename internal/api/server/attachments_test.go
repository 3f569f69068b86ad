package server

import (
	"context"
	"log/slog"
	"os"

	"github.com/durafs/durafs/internal/attach"
	"github.com/durafs/durafs/internal/replica/fakebucket"
)

func attachmentSteps() [][3]string {
	const route = " /v1/workspaces/{ws}/attachments"
	return [][3]string{
		{"POST" + route, "path=attached&source=s3://bucket/set"}, {"GET" + route, "limit=1"},
		{"POST" + route + "/refresh", "path=attached"}, {"DELETE" + route, "path=attached"},
	}
}

func (oneWorkspace) MayOffer(string) error { return nil }

// ListBucket lists one object, and one key that cannot be a path.
func (oneWorkspace) ListBucket(ctx context.Context, source string) (*attach.Listing, error) {
	bucket := fakebucket.New()
	bucket.Set("set/file", []byte("x"))
	bucket.Set("set/no//path", []byte("x"))
	door := bucket.Open()
	defer door.Close()
	folder, err := os.MkdirTemp("", "attach")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(folder)
	return attach.New(attach.Options{Folder: folder, Getenv: door.Getenv, Logger: slog.New(slog.DiscardHandler)}).List(ctx, source)
}
