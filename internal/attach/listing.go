package attach

import (
	"bufio"
	"context"
	"encoding/gob"
	"errors"
	"hash/maphash"
	"io"
	"iter"
	"math"
	"os"
	"strings"
	"unicode/utf8"

	"github.com/minio/minio-go/v7"

	"github.com/durafs/durafs/internal/api"
	"github.com/durafs/durafs/internal/rawtext"
	"github.com/durafs/durafs/vfscore"
)

// MaxNames bounds the objects and folders of one attachment, together.
const MaxNames = 2_000_000

// maxKey is S3's limit.
const maxKey = 1024

// A Listing is the objects under a prefix. They wait in a file without a name, so that the
// workspace can take them all at once, without waiting for the bucket or keeping them in memory.
type Listing struct {
	Source  string
	Skipped api.SkippedKeys

	spool *os.File
	// folders has a hash of each folder's path.
	folders map[uint64]struct{}
	seed    maphash.Seed
}

// List lists a source that [ParseSource] has returned. The caller closes the result.
func (b *Buckets) List(ctx context.Context, source string) (*Listing, error) {
	return b.list(ctx, source, MaxNames)
}

func (b *Buckets) list(ctx context.Context, source string, limit int) (*Listing, error) {
	if err := b.refuseReplica(source); err != nil {
		return nil, err
	}
	spool, err := b.disk.unnamedFile()
	if err != nil {
		return nil, unlessSpooled(err)
	}
	l := &Listing{Source: source, Skipped: api.SkippedKeys{First: []api.SkippedKey{}}, spool: spool, folders: map[uint64]struct{}{}, seed: maphash.MakeSeed()}
	if err = b.fill(ctx, l, limit); err == nil {
		err = l.reportHidden(ctx)
	}
	if err != nil {
		l.Close()
		return nil, err
	}
	return l, nil
}

// Close frees the listing's file.
func (l *Listing) Close() { _ = l.spool.Close() } // nothing in it is needed

func (b *Buckets) fill(ctx context.Context, l *Listing, limit int) error {
	client, err := b.dial()
	if err != nil {
		return err
	}
	bucket, prefix := splitAddress(l.Source)
	out := bufio.NewWriter(l.spool)
	encoder, keys, last := gob.NewEncoder(out), 0, ""
	err = retry(ctx, func() error {
		return client.List(ctx, bucket, prefix, last, func(info minio.ObjectInfo) error {
			name, inside := strings.CutPrefix(info.Key, prefix)
			if keys, last = keys+1, info.Key; keys+len(l.folders) > limit {
				return errTooMany(l.Source, limit)
			}
			if !inside || name == "" {
				return nil
			}
			if why := unfit(name, info); why != "" {
				l.Skipped.Add(rawtext.String(info.Key), why)
				return nil
			}
			l.addFolders(name)
			return unlessSpooled(encoder.Encode(vfscore.Object{Name: name, Size: info.Size, ETag: info.ETag, Modified: info.LastModified}))
		})
	})
	switch {
	case err != nil:
		return err
	case keys == 0:
		return api.Missing("objects", "there is no object under %q: check the prefix, which is taken as a folder", l.Source)
	case keys+len(l.folders) > limit:
		return errTooMany(l.Source, limit)
	}
	return unlessSpooled(out.Flush())
}

func errTooMany(source string, limit int) error {
	return api.Errorf(api.CodeInvalid, "%q has more than %d objects and folders: attach the prefixes under it one by one", source, limit)
}

// unlessSpooled keeps the host's paths out of a failure of the listing's file.
func unlessSpooled(err error) error {
	if failure, ok := errors.AsType[*os.PathError](err); ok {
		return api.Errorf(api.CodeFailed, "the daemon cannot keep the listing in its home: %v", failure.Err)
	}
	return err
}

// unfit says why an object cannot be a file or a folder at name, or is empty.
func unfit(name string, info minio.ObjectInfo) string {
	path, folder := strings.CutSuffix(name, "/")
	switch {
	case !utf8.ValidString(name), strings.Contains(name, "\x00"), strings.TrimSpace(info.Key) == "":
		return "it is blank, has a NUL or is not UTF-8"
	case len(info.Key) > maxKey:
		return "it is longer than 1,024 bytes"
	case folder && info.Size > 0:
		return "it ends in a slash, but has content"
	case !folder && (info.ETag == "" || strings.Contains(info.ETag, "\x00") || info.Size < 0 || info.Size > vfscore.MaxFileSize):
		return "the store lists it without a usable ETag and size"
	}
	for part := range strings.SplitSeq(path, "/") {
		if part == "" || part == "." || part == ".." {
			return `it has a part that is empty, "." or ".."`
		} else if len(part) > vfscore.MaxNameLen {
			return "it has a part of more than 255 bytes"
		}
	}
	return ""
}

func (l *Listing) addFolders(name string) {
	for end := strings.LastIndexByte(name, '/'); end > 0 && !l.isFolder(name[:end]); end = strings.LastIndexByte(name[:end], '/') {
		l.folders[maphash.String(l.seed, name[:end])] = struct{}{}
	}
}

func (l *Listing) isFolder(name string) bool {
	_, is := l.folders[maphash.String(l.seed, name)]
	return is
}

// reportHidden adds the objects that have a folder's name to those skipped. Only the whole listing shows which they are.
func (l *Listing) reportHidden(ctx context.Context) error {
	_, prefix := splitAddress(l.Source)
	for o, err := range l.all(ctx) {
		if err != nil {
			return err
		}
		if l.isFolder(o.Name) {
			l.Skipped.Add(rawtext.String(prefix+o.Name), "other keys make a folder of that name")
		}
	}
	return nil
}

// Objects yields those that were not skipped, from the first each time that it is run.
func (l *Listing) Objects(ctx context.Context) iter.Seq2[vfscore.Object, error] {
	return func(yield func(vfscore.Object, error) bool) {
		for o, err := range l.all(ctx) {
			if (err != nil || !l.isFolder(o.Name)) && !yield(o, err) {
				return
			}
		}
	}
}

func (l *Listing) all(ctx context.Context) iter.Seq2[vfscore.Object, error] {
	return func(yield func(vfscore.Object, error) bool) {
		decoder := gob.NewDecoder(io.NewSectionReader(l.spool, 0, math.MaxInt64))
		for {
			var o vfscore.Object
			err := ctx.Err()
			if err == nil {
				err = decoder.Decode(&o)
			}
			if errors.Is(err, io.EOF) || !yield(o, unlessSpooled(err)) || err != nil {
				return
			}
		}
	}
}
