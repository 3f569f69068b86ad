package replica

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"time"

	"github.com/minio/minio-go/v7"
)

// ErrChanged means that an object has gone, or has another ETag than the one asked for.
var ErrChanged = errors.New("the object has changed or gone")

// Objects reads any bucket of the store that the AWS variables lead to, with a replica's keys.
// It makes each request once: see [Passing].
type Objects struct{ b *bucket }

// DialObjects finds the keys, but asks the store nothing.
func DialObjects(getenv func(string) string, log *slog.Logger) (*Objects, error) {
	b, err := dial(Location{}, getenv, log)
	return &Objects{b}, err
}

// Passing says whether a request that failed may soon succeed.
func Passing(err error) bool { return passing(err) }

// List visits the objects under a prefix whose keys come after one. It fails once none has come for a while.
func (o *Objects) List(ctx context.Context, name, prefix, after string, visit func(minio.ObjectInfo) error) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	stalled := time.AfterFunc(transferLimit, func() { cancel(context.DeadlineExceeded) })
	defer stalled.Stop()
	at := &bucket{Location: Location{bucket: name}}
	for info := range o.b.s3.ListObjectsIter(ctx, name, minio.ListObjectsOptions{Prefix: prefix, StartAfter: after, Recursive: true}) {
		if info.Err != nil {
			return at.explain("LIST", prefix, info.Err)
		}
		if err := visit(info); err != nil {
			return err
		}
		stalled.Reset(transferLimit)
	}
	// The iterator ends in silence with its context.
	return at.explain("LIST", prefix, context.Cause(ctx))
}

// ReadAt fills p, which is not empty, from one version of an object.
func (o *Objects) ReadAt(ctx context.Context, name, key, etag string, p []byte, off int64) error {
	at := &bucket{Location: Location{bucket: name}}
	err := at.explain("GET", key, o.read(ctx, name, key, `"`+etag+`"`, etag, p, off))
	if errors.Is(err, errCondition) { // older releases of Ceph take the quotes for part of the ETag
		err = at.explain("GET", key, o.read(ctx, name, key, etag, etag, p, off))
	}
	if errors.Is(err, errCondition) || errors.Is(err, errMissing) {
		return ErrChanged
	}
	return err
}

func (o *Objects) read(ctx context.Context, name, key, ifMatch, etag string, p []byte, off int64) error {
	var opts minio.GetObjectOptions
	span := fmt.Sprintf("%d-%d", off, off+int64(len(p))-1)
	opts.Set("If-Match", ifMatch)
	opts.Set("Range", "bytes="+span)
	changed := minio.ErrorResponse{StatusCode: http.StatusGone, Code: minio.NoSuchKey}
	body, info, header, err := o.b.s3.GetObject(ctx, name, key, opts)
	if minio.ToErrorResponse(err).StatusCode == http.StatusRequestedRangeNotSatisfiable {
		return changed
	} else if err != nil {
		return err
	}
	defer body.Close()
	// A store or a proxy may ignore either header, and must not be believed then.
	var first, last int64
	_, unranged := fmt.Sscanf(header.Get("Content-Range"), "bytes %d-%d/", &first, &last)
	switch {
	case info.ETag != etag:
		return changed
	case unranged != nil && off == 0:
	case unranged != nil || first != off:
		return minio.ErrorResponse{StatusCode: http.StatusOK, Code: "InvalidRange", Message: "its answer is not the bytes " + span}
	}
	_, err = io.ReadFull(body, p)
	return err
}
