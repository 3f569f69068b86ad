package idempotency

import (
	"context"
	"fmt"
	"os"
	"testing"
	"time"

	"github.com/durafs/durafs/internal/expect"
)

func save(t *testing.T, s *Store, tenant, key string, age time.Duration) {
	t.Helper()
	claim := expect.Value(s.Claim(t.Context(), tenant, key))
	defer claim.Release()
	expect.OK(t, claim.Save(key))
	expect.OK(t, os.Chtimes(claim.path, time.Time{}, time.Now().Add(-age)))
}

func has(t *testing.T, s *Store, tenant, key string) bool {
	t.Helper()
	claim := expect.Value(s.Claim(t.Context(), tenant, key))
	defer claim.Release()
	return expect.Value(claim.Load(new(string)))
}

func TestKeysAreBoundedInAgeAndNumber(t *testing.T) {
	s := New(t.TempDir())
	s.maxKeys = 3
	save(t, s, "quiet", "../k", Life-time.Minute)
	save(t, s, "quiet", "old", Life+time.Minute)
	save(t, s, "gone", "old", Life+time.Minute)
	for i := range 6 {
		save(t, s, "busy", fmt.Sprint(i), time.Duration(10-i)*time.Minute)
	}
	for _, c := range []struct {
		tenant, key string
		kept        bool
	}{{"quiet", "../k", true}, {"quiet", "old", false}, {"busy", "../k", false}, {"busy", "2", false}, {"busy", "3", true}} {
		expect.Equal(t, fmt.Sprint(c), has(t, New(s.dir), c.tenant, c.key), c.kept)
	}
	expect.OK(t, s.sweep())
	expect.OK(t, s.sweep())
	expect.Equal(t, "the tenants", len(expect.Value(os.ReadDir(s.dir))), 2)
}

func TestAKeyHasOneUserAtATime(t *testing.T) {
	s := New(t.TempDir())
	first := expect.Value(s.Claim(t.Context(), "t", "k"))
	ended, cancel := context.WithCancel(t.Context())
	cancel()
	expect.ErrorIs(t, expect.ErrorOf(s.Claim(ended, "t", "k")), context.Canceled)
	go first.Release()
	expect.Equal(t, "whether anything was saved", has(t, s, "t", "k"), false)
}
