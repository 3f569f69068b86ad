package tokens

import (
	"bytes"
	"context"
	"errors"
	"io/fs"
	"maps"
	"os"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/durafs/durafs/internal/api"
	"github.com/durafs/durafs/internal/expect"
)

type memoryBucket struct {
	mu      sync.Mutex
	objects map[string][]byte
	lists   int
	down    bool
}

func (b *memoryBucket) use(do func()) error {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.down {
		return errors.New("it is down")
	}
	do()
	return nil
}

func (b *memoryBucket) List(context.Context) (ids []string, err error) {
	err = b.use(func() { ids, b.lists = slices.Collect(maps.Keys(b.objects)), b.lists+1 })
	return ids, err
}

func (b *memoryBucket) Get(_ context.Context, id string) (data []byte, err error) {
	err = b.use(func() { data = b.objects[id] })
	return data, err
}

func (b *memoryBucket) Put(_ context.Context, id string, data []byte) error {
	return b.use(func() { b.objects[id] = data })
}

func (b *memoryBucket) Remove(_ context.Context, ids []string) error {
	return b.use(func() { maps.DeleteFunc(b.objects, func(id string, _ []byte) bool { return slices.Contains(ids, id) }) })
}

// inFleet runs a test with two daemons that have the same admin token, which has made a child at the first.
func inFleet(t *testing.T, test func(t *testing.T, a, b *Keeper, bucket *memoryBucket, child Made)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		bucket := &memoryBucket{objects: map[string][]byte{}}
		a, b := NewKeeper(Store(t.TempDir()), bucket), NewKeeper(Store(t.TempDir()), bucket)
		root := expect.Value(a.Create(t.Context(), adminBelow("")))
		expect.OK(t, os.CopyFS(string(b.store), os.DirFS(string(a.store))))
		test(t, a, b, bucket, expect.Value(a.Create(t.Context(), adminBelow(root.ID))))
	})
}

func TestAFleetSharesTokensAndRevocations(t *testing.T) {
	inFleet(t, func(t *testing.T, a, b *Keeper, bucket *memoryBucket, child Made) {
		expect.OK(t, expect.ErrorOf(b.Find(child.Secret)))
		grandchild := expect.Value(b.Create(t.Context(), adminBelow(child.ID)))
		expect.OK(t, expect.ErrorOf(a.Find(grandchild.Secret)))
		expect.ErrorIs(t, expect.ErrorOf(NewKeeper(a.store, nil).Find(child.Secret)), fs.ErrNotExist)

		expect.OK(t, b.Revoke(child.ID))
		expect.Equal(t, "the objects", len(bucket.objects), 0)
		time.Sleep(trustFor + time.Millisecond)
		expect.ErrorIs(t, expect.ErrorOf(a.Find(grandchild.Secret)), fs.ErrNotExist)
	})
}

func TestARevocationInTheFolderReachesTheBucket(t *testing.T) {
	inFleet(t, func(t *testing.T, a, b *Keeper, _ *memoryBucket, child Made) {
		go a.Tend(t.Context().Done(), func(err error) { t.Error(err) })
		expect.OK(t, a.store.Revoke(child.ID))
		time.Sleep(2 * tellEvery)
		for _, keeper := range []*Keeper{a, b} {
			expect.ErrorIs(t, expect.ErrorOf(keeper.Find(child.Secret)), fs.ErrNotExist)
		}
	})
}

func TestATokenThatIsChangedInTheBucketAdmitsNobody(t *testing.T) {
	inFleet(t, func(t *testing.T, _, b *Keeper, bucket *memoryBucket, child Made) {
		bucket.objects[child.ID] = bytes.Replace(bucket.objects[child.ID], []byte(`"read"`), []byte(`"read","write"`), 1)
		expect.ErrorIs(t, expect.ErrorOf(b.Find(child.Secret)), fs.ErrNotExist)
	})
}

func TestWrongTokensAskTheBucketOnceASecond(t *testing.T) {
	inFleet(t, func(t *testing.T, a, _ *Keeper, bucket *memoryBucket, _ Made) {
		began := time.Now()
		for range 10 {
			expect.ErrorIs(t, expect.ErrorOf(a.Find(secretPrefix+"wrong")), fs.ErrNotExist)
		}
		expect.Equal(t, "the lists", bucket.lists, int(time.Since(began)/syncGap)+1)
	})
}

func TestSharedTokensLapseWithoutTheBucket(t *testing.T) {
	inFleet(t, func(t *testing.T, a, _ *Keeper, bucket *memoryBucket, child Made) {
		expect.OK(t, expect.ErrorOf(a.Find(child.Secret)))
		bucket.down = true
		expect.OK(t, expect.ErrorOf(a.Find(child.Secret)))
		time.Sleep(trustFor + time.Millisecond)
		expect.Equal(t, "the code", api.CodeOf(expect.ErrorOf(a.Find(child.Secret))), api.CodeUnavailable)
		expect.OK(t, expect.ErrorOf(a.Get(child.Parent)))
		expect.ErrorWith(t, a.Revoke(child.ID), "is revoked at this daemon")
		bucket.down = false
		expect.ErrorIs(t, expect.ErrorOf(a.Find(child.Secret)), fs.ErrNotExist)
		expect.Equal(t, "the objects", len(bucket.objects), 0)
	})
}
