package replica

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"filippo.io/age"

	"github.com/durafs/durafs/internal/agekeys"
	"github.com/durafs/durafs/internal/replica/fakebucket"
	"github.com/durafs/durafs/vfscore"
)

func newKey(t *testing.T) *age.X25519Identity {
	key, err := age.GenerateX25519Identity()
	must(t, err)
	return key
}

func ringOf(t *testing.T, own *age.X25519Identity, others ...*age.X25519Identity) *agekeys.Ring {
	keyFile, recipients := filepath.Join(t.TempDir(), "key"), filepath.Join(t.TempDir(), "recipients")
	list := own.Recipient().String()
	for _, other := range others {
		list += "\n" + other.Recipient().String()
	}
	must(t, os.WriteFile(keyFile, []byte(own.String()), 0o600))
	must(t, os.WriteFile(recipients, []byte(list), 0o600))
	ring, err := agekeys.Load(keyFile, recipients)
	must(t, err)
	return ring
}

func connectWith(t *testing.T, b *fakebucket.Bucket, ring *agekeys.Ring) (m *machine, err error) {
	m = &machine{Door: b.Open(), t: t, path: filepath.Join(t.TempDir(), name+".db")}
	t.Cleanup(m.Close)
	opts := options(t, m.Door, m.path, longLease)
	opts.Ring = ring
	m.Store, err = Connect(t.Context(), Location{fakebucket.Name, "p/"}, opts)
	return m, err
}

func keyed(t *testing.T, b *fakebucket.Bucket, ring *agekeys.Ring) *machine {
	m, err := connectWith(t, b, ring)
	must(t, err)
	return m
}

func allOf(b *fakebucket.Bucket) (all []byte) {
	keys, _ := b.Keys("")
	for _, key := range keys {
		all = append(fmt.Appendln(all, key), b.Get(key)...)
	}
	return all
}

func TestAnEncryptedBucketShowsNothingAndServesEachRecipient(t *testing.T) {
	t.Parallel()
	b, one, two := fakebucket.New(), newKey(t), newKey(t)
	m, past := keyed(t, b, ringOf(t, one, two)).retaining(time.Hour), history{}
	// Noise does not compress, so a pack would have it as it is.
	fileName, content := fmt.Sprintf("%x", noise(1, 20)), noise(2, 2*maxInline)
	o := m.open()
	o.write(fileName, content)
	past.note(o)
	o.write("inline", noise(3, 2000))
	past.note(o)
	o.close()
	for _, secret := range [][]byte{[]byte(fileName[8:24]), content[1000:1032], noise(3, 2000)[1000:1032], []byte("SQLite")} {
		equal(t, "the bucket shows a secret", bytes.Contains(allOf(b), secret), false)
	}

	other := keyed(t, b, ringOf(t, two, one))
	equal(t, "the points that are known", past.verify(other), 2)
	o = other.open()
	packs, _ := b.Keys("p/data/")
	damaged := b.Get(packs[0])
	damaged[len(damaged)/2]++
	b.Set(packs[0], damaged)
	v, err := o.Mend(t.Context(), func(int64, int64) {})
	if err != nil || len(v.Mended) != 1 || len(v.Faults) > 0 {
		t.Errorf("%+v, %v", v, err)
	}
	o.close()
	must(t, other.Delete(t.Context(), name, other.path))
	list, err := m.List(t.Context())
	if err != nil || len(list) != 1 || !list[0].Deleted {
		t.Errorf("%+v, %v", list, err)
	}
}

func TestADaemonWithOtherKeysChangesNothing(t *testing.T) {
	t.Parallel()
	b, key, spare := fakebucket.New(), newKey(t), newKey(t)
	early := newMachine(t, b, "started before", longLease)
	keyed(t, b, ringOf(t, key, spare)).open().close()
	before := allOf(b)
	for want, ring := range map[string]*agekeys.Ring{"has no key": nil, "other keys": ringOf(t, newKey(t)), "list the same ones": ringOf(t, key)} {
		_, err := connectWith(t, b, ring)
		fails(t, err, nil, want)
	}
	_, err := early.tryOpen(true)
	fails(t, err, errEncrypted, "")
	fails(t, early.Delete(t.Context(), name, early.path), errEncrypted, "")
	equal(t, "the bucket is as it was", bytes.Equal(allOf(b), before), true)

	b.Set("p/"+recipientsKey, nil)
	_, err = connectWith(t, b, ringOf(t, newKey(t)))
	fails(t, err, agekeys.ErrWrongKey, "")
	keyed(t, b, ringOf(t, key, spare)).open().close()
}

func TestAKeyIsRefusedForWhatIsNotEncrypted(t *testing.T) {
	t.Parallel()
	b, ring := fakebucket.New(), ringOf(t, newKey(t))
	plain := newMachine(t, b, "plain", longLease)
	plain.open().close()
	before := allOf(b)
	_, err := connectWith(t, b, ring)
	fails(t, err, nil, "an empty prefix")
	equal(t, "the bucket is as it was", bytes.Equal(allOf(b), before), true)

	// An older daemon knows nothing of the mark, and can make a workspace beside it.
	head := b.Get(headKey)
	b.Set(headKey, nil)
	m := keyed(t, b, ring)
	b.Set(headKey, head)
	_, err = m.Open(t.Context(), name, m.path, vfscore.Options{Create: true})
	fails(t, err, errPlain, "")
	equal(t, "the head is as it was", strings.Compare(string(b.Get(headKey)), string(head)), 0)
}
