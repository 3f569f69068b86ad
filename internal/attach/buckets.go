// Package attach is the bucket's side of an attachment: it lists a prefix, and reads its objects.
// Package vfscore keeps the listing.
//
//	buckets.go  Buckets: which prefixes may be used, and the client
//	listing.go  listing a prefix, less the keys that cannot be paths
//	read.go     reading an object piece by piece, and ahead
//	cache.go    the pieces on disk
package attach

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"
	"golang.org/x/sync/semaphore"
	"golang.org/x/sync/singleflight"

	"github.com/durafs/durafs/internal/api"
	"github.com/durafs/durafs/internal/replica"
)

// DefaultCacheBytes is the size of the cache, unless the operator gives another.
const DefaultCacheBytes = 4 << 30

// Policy is what the operator decides.
type Policy struct {
	// Offered are the prefixes inside which a token may attach, as [ParseSource] returns them.
	Offered    []string
	CacheBytes int64
}

// Options say how a daemon uses other people's buckets.
type Options struct {
	Policy
	// Replica is where the daemon keeps replicas, if it does. Nothing there is ever listed or read.
	Replica string
	// Folder is for the cache, and is made when it is needed.
	Folder string
	Getenv func(string) string
	Logger *slog.Logger
}

// Buckets serves all of a daemon's attachments. It looks for keys only when it is first used.
type Buckets struct {
	opts    Options
	client  atomic.Pointer[replica.Objects]
	dialing singleflight.Group

	timeout  time.Duration // of one piece, with its wait for a turn and its retries
	turns    *semaphore.Weighted
	ahead    *semaphore.Weighted // lets reading ahead take only some of the turns
	fetching singleflight.Group
	recent   *lru.Cache[pieceID, []byte]
	disk     *diskCache
}

// New asks nothing of any bucket or disk.
func New(opts Options) *Buckets {
	recent, _ := lru.New[pieceID, []byte](recentPieces) // the size is positive
	return &Buckets{
		opts: opts, timeout: fetchTimeout, turns: semaphore.NewWeighted(maxFetches), ahead: semaphore.NewWeighted(maxFetches / 2),
		recent: recent, disk: newDiskCache(opts.Folder, cmp.Or(opts.CacheBytes, DefaultCacheBytes)),
	}
}

// ParseSource reads s3://BUCKET/PREFIX. All spellings of one place give one result, which ends in a slash.
func ParseSource(text string) (string, error) {
	at, err := replica.ParseLocation(text)
	if err != nil || strings.Contains(text, "\x00") {
		return "", api.Errorf(api.CodeInvalid, "%.200q is no source: give s3://BUCKET or s3://BUCKET/PREFIX, "+
			"where PREFIX has at most 512 bytes of UTF-8, and no empty, '.' or '..' part", text)
	}
	return at.String() + "/", nil
}

func splitAddress(address string) (bucket, key string) {
	bucket, key, _ = strings.Cut(strings.TrimPrefix(address, "s3://"), "/")
	return bucket, key
}

// MayOffer refuses a source that the operator has not opened to tokens.
func (b *Buckets) MayOffer(source string) error {
	if slices.ContainsFunc(b.opts.Offered, func(offered string) bool { return strings.HasPrefix(source, offered) }) {
		return nil
	}
	return api.Errorf(api.CodeDenied, "this server lets no token attach %q: its operator can allow that with 'durafs serve --allow-attach'", source)
}

// refuseReplica fails for an object or a source that lies in the replica's place, and for a source that holds it.
func (b *Buckets) refuseReplica(address string) error {
	if b.opts.Replica == "" {
		return nil
	}
	own, err := ParseSource(b.opts.Replica)
	if err != nil {
		return err
	}
	ownBucket, ownPrefix := splitAddress(own)
	bucket, key := splitAddress(address)
	holds := strings.HasSuffix(address, "/") && strings.HasPrefix(ownPrefix, key)
	if strings.EqualFold(bucket, ownBucket) && (holds || strings.HasPrefix(key, ownPrefix)) { // a host name has no case
		return api.Errorf(api.CodeDenied, "%q overlaps the place of this daemon's replicas, which is never attached: name another prefix", address)
	}
	return nil
}

func (b *Buckets) dial() (*replica.Objects, error) {
	if client := b.client.Load(); client != nil {
		return client, nil
	}
	_, err, _ := b.dialing.Do("", func() (any, error) {
		client, err := replica.DialObjects(b.opts.Getenv, b.opts.Logger)
		if err == nil {
			b.client.Store(client)
		}
		return nil, err
	})
	if err != nil {
		return nil, api.Errorf(api.CodeUnavailable, "the daemon cannot use a bucket: %v; it reads the AWS variables when it starts, so stop it after setting them", err)
	}
	return b.client.Load(), nil
}

// retry makes a request up to four times, while its failure may pass.
func retry(ctx context.Context, try func() error) error {
	err := try()
	for pause := 50 * time.Millisecond; pause < time.Second && replica.Passing(err); pause *= 4 {
		select {
		case <-time.After(pause):
		case <-ctx.Done():
			return err
		}
		err = try()
	}
	if replica.Passing(err) {
		return fmt.Errorf("%w: try again later", err)
	}
	return err
}
