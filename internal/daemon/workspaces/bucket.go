package workspaces

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/durafs/durafs/internal/agekeys"
	"github.com/durafs/durafs/internal/api"
	"github.com/durafs/durafs/internal/daemon/home"
	"github.com/durafs/durafs/internal/durable"
	"github.com/durafs/durafs/internal/rawtext"
	"github.com/durafs/durafs/internal/replica"
)

// ownerMemory is how long a daemon forwards to an owner before it asks the bucket again.
const ownerMemory = time.Second

// Replica says where a home's workspaces are replicated.
type Replica struct {
	// Location is s3://BUCKET/PREFIX, or empty for nowhere.
	Location string
	// Advertise is the URL at which other daemons reach this one, if they can.
	Advertise string
	Lease     time.Duration
	// Retain and PointEvery are those of replica.Options.
	Retain     *time.Duration
	PointEvery time.Duration
	// KeyFile, an absolute path, turns on encryption. RecipientsFile has further public keys.
	KeyFile, RecipientsFile string
}

// Bucket has the replicas of a home's workspaces. Other daemons may share it.
type Bucket struct {
	store    *replica.Store
	owners   sync.Map // the name of a workspace, to the replica.Owner that was just seen
	settings Replica
	backfill atomic.Pointer[backfill]
}

// Connect returns the bucket, or nil if there is to be none. Its keys come from getenv.
func Connect(ctx context.Context, h home.Dir, to Replica, getenv func(string) string, log *slog.Logger) (*Bucket, error) {
	if to.Location == "" {
		return nil, nil
	}
	at, err := replica.ParseLocation(to.Location)
	if err != nil {
		return nil, err
	}
	self, err := identityOf(h)
	if err != nil {
		return nil, err
	}
	self.URL = to.Advertise
	var ring *agekeys.Ring
	if to.KeyFile != "" {
		if ring, err = agekeys.Load(to.KeyFile, to.RecipientsFile); err != nil {
			return nil, fmt.Errorf("cannot encrypt the replica: %w", err)
		}
	}
	store, err := replica.Connect(ctx, at, replica.Options{
		Self: self, Lease: cmp.Or(to.Lease, replica.DefaultLease), Unsent: filepath.Join(string(h), "unsent"),
		Retain: to.Retain, PointEvery: to.PointEvery, Ring: ring, Getenv: getenv, Logger: log,
	})
	if err != nil {
		return nil, fmt.Errorf("cannot replicate to %s: %w", at, err)
	}
	return &Bucket{store: store, settings: to}, nil
}

// identityOf tells a copy of a home from the home itself by its host and its path.
func identityOf(h home.Dir) (replica.Owner, error) {
	host, err := os.Hostname()
	if err != nil {
		return replica.Owner{}, err
	}
	var id string
	path := filepath.Join(h.State(), "identity")
	if text, err := os.ReadFile(path); err != nil || json.Unmarshal(text, &id) != nil {
		id = rand.Text()
		if err := durable.SaveJSON(path, id); err != nil {
			return replica.Owner{}, err
		}
	}
	sum := sha256.Sum256(fmt.Appendln(nil, id, host, h))
	return replica.Owner{Name: fmt.Sprintf("%s (pid %d)", host, os.Getpid()), Home: fmt.Sprintf("%x", sum[:10])}, nil
}

// replicaName returns the name under which the workspace at a real path is replicated, or "".
func (r *Registry) replicaName(path string) string {
	if r.bucket == nil {
		return ""
	}
	return r.home.NameOf(path)
}

// DescribeBucket returns nil without one.
func (r *Registry) DescribeBucket() *api.Bucket {
	if r.bucket == nil {
		return nil
	}
	t := r.bucket.store.Traffic()
	b := &api.Bucket{
		URL: r.bucket.store.String(), Unsent: rawtext.Strings(r.bucket.store.Unsent()), SentBytes: t.SentBytes,
		Requests: map[string]int64{"put": t.Puts, "get": t.Gets, "list": t.Lists, "delete": t.Deletes},
		Backfill: r.backfill().describe(), KeyFile: rawtext.String(r.bucket.settings.KeyFile),
	}
	if retain := r.bucket.settings.Retain; retain != nil {
		b.RetainMS = new(retain.Milliseconds())
	}
	return b
}

// addReplicated completes a list of the home's workspaces with the bucket's.
func (r *Registry) addReplicated(ctx context.Context, list []api.Summary) ([]api.Summary, error) {
	if r.bucket == nil {
		return list, nil
	}
	entries, err := r.bucket.store.List(ctx)
	if err != nil {
		return nil, err
	}
	here := map[string]int{}
	for i, ws := range list {
		here[string(ws.Name)] = i
	}
	deleted := map[rawtext.String]bool{}
	for _, e := range entries {
		path := r.home.File(e.Name)
		switch i, known := here[e.Name]; {
		case r.home.NameOf(path) != e.Name, known && list[i].Replica.State != "":
		case e.Deleted:
			deleted[rawtext.String(e.Name)] = known && replica.RefuseCopy(path) != nil
		case known:
			list[i].Replica.State = api.ReplicaClosed
		default:
			list = append(list, api.Summary{
				Name: rawtext.String(e.Name), Path: rawtext.String(path), Modified: e.Used.UTC(),
				Replica: api.Replication{State: api.ReplicaClosed},
			})
		}
	}
	return slices.DeleteFunc(list, func(ws api.Summary) bool { return deleted[ws.Name] }), nil
}

// OwnerOf returns the other daemon that has a workspace's lease, if there is one, and
// whether this one still has the workspace open from before.
func (r *Registry) OwnerOf(ctx context.Context, ref api.Ref) (owner replica.Owner, open bool) {
	if r.bucket == nil {
		return owner, false
	}
	path, err := r.FileOf(ref)
	name := r.replicaName(path)
	if err != nil || name == "" {
		return owner, false
	}
	if w := r.replicaAt(path); w != nil {
		open = true
		// A lease that lapsed with no failure was not renewed because this process was paused.
		status := w.Status()
		if status.State == replica.StateOwned || status.State == replica.StateLapsed && status.Failure != nil {
			return owner, open
		}
	}
	return r.bucket.rival(ctx, name), open
}

// ForgetOwner makes the next OwnerOf ask the bucket.
func (r *Registry) ForgetOwner(name string) {
	if r.bucket != nil {
		r.bucket.owners.Delete(name)
	}
}

// rival returns the other daemon that has a lease, or the zero Owner.
func (b *Bucket) rival(ctx context.Context, name string) replica.Owner {
	if seen, ok := b.owners.Load(name); ok {
		return seen.(replica.Owner)
	}
	owned, ok := errors.AsType[*replica.OwnedError](b.store.Rival(ctx, name))
	if !ok {
		return replica.Owner{}
	}
	b.owners.Store(name, owned.Owner)
	time.AfterFunc(ownerMemory, func() { b.owners.Delete(name) })
	return owned.Owner
}

// ExpirePoints keeps removing the deleted workspaces whose retention is over, until ctx ends.
func (r *Registry) ExpirePoints(ctx context.Context) {
	for tick := time.Tick(time.Hour); r.bucket != nil; {
		if err := r.bucket.store.ExpireDeleted(ctx); err != nil {
			r.log.Warn("cannot remove the points of deleted workspaces, and will try again", "error", err)
		}
		select {
		case <-ctx.Done():
			return
		case <-tick:
		}
	}
}
