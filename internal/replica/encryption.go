package replica

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/durafs/durafs/internal/agekeys"
)

const (
	// recipientsKey is the object which says that a prefix is encrypted, and lists its recipients.
	recipientsKey = "recipients"
	maxRecipients = 256 << 10

	howToMove = `see "Encrypting an existing replica" in docs/reference/replica.md`
)

// seal encrypts an object, if the bucket has keys. Every PUT passes through here.
//
// A head goes inside a head that says only its format, so that a daemon without keys can say why it refuses it.
// That of a deleted workspace stays as it is: it has nothing to hide, and a listing knows it by its size.
func (b *bucket) seal(key string, data []byte) ([]byte, error) {
	if b.ring == nil || isTombstone(key, data) {
		return data, nil
	}
	sealed, err := b.ring.Seal(data)
	if err != nil || !strings.HasPrefix(key, headsFolder) {
		return sealed, err
	}
	return head{Format: format, Encrypted: true, State: state{body: sealed}}.encode(), nil
}

func isTombstone(key string, data []byte) bool {
	return strings.HasPrefix(key, headsFolder) && len(data) < minHead
}

// unseal undoes seal, and takes nothing that is not encrypted.
func (b *bucket) unseal(key string, data []byte) ([]byte, error) {
	if b.ring == nil || isTombstone(key, data) {
		return data, nil
	}
	if strings.HasPrefix(key, headsFolder) {
		outer, err := parseHead(data, b.of(key))
		if err == nil {
			return nil, fmt.Errorf("%s %w, and this daemon has a key: %s", b.of(key), errPlain, howToMove)
		} else if !errors.Is(err, errEncrypted) {
			return nil, err
		}
		data = outer.State.body
	}
	plain, err := b.ring.Open(data)
	if errors.Is(err, agekeys.ErrWrongKey) && (key == recipientsKey || strings.HasPrefix(key, headsFolder)) {
		return nil, fmt.Errorf("%s: %w than this daemon's: give it the right key file; nothing was changed", b.of(key), err)
	} else if err != nil {
		return nil, &damagedError{b.of(key), agekeys.ErrDamaged.Error()}
	}
	return plain, nil
}

var (
	errEncrypted = errors.New("is encrypted, and this daemon has no key: name its key file in DURAFS_REPLICA_KEY or --replica-key")
	errPlain     = errors.New("is not encrypted")
)

// agreeOnKeys refuses a daemon that would write to the prefix in another way than the others do. The list
// in the bucket is only compared, never adopted, so that whoever can write there cannot add a reader.
func (s *Store) agreeOnKeys(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, s.patience())
	defer cancel()
	ring := s.bucket.ring
	found, err := s.bucket.get(ctx, recipientsKey, maxRecipients)
	switch {
	case errors.Is(err, errMissing) && ring == nil:
		return nil
	case errors.Is(err, errMissing):
		return s.beginEncrypting(ctx)
	case err != nil:
		return err
	case ring == nil:
		return fmt.Errorf("it %w", errEncrypted)
	}
	if listed := strings.Fields(string(found.data)); !slices.Equal(listed, ring.Names) {
		return fmt.Errorf("it is encrypted to the recipients %.80q, and this daemon has %.80q: list the same ones in "+
			"DURAFS_REPLICA_RECIPIENTS or --replica-recipients; to change them, %s", listed, ring.Names, howToMove)
	}
	return nil
}

// beginEncrypting marks a prefix that has no workspace, or only encrypted ones whose mark was removed.
func (s *Store) beginEncrypting(ctx context.Context) error {
	entries, err := s.List(ctx)
	if i := slices.IndexFunc(entries, func(e Entry) bool { return !e.Deleted }); i >= 0 {
		_, err = s.readHead(ctx, entries[i].Name)
	}
	if errors.Is(err, errPlain) {
		return errors.New("it has workspaces that are not encrypted, and nothing was changed. To encrypt them: without the key, run 'durafs status WS' " +
			"for each, so that this machine has it; run 'durafs stop'; set the key and an empty prefix; run 'durafs flush WS' for each; and delete the old prefix")
	} else if err != nil {
		return err
	}
	var list bytes.Buffer
	for _, name := range s.bucket.ring.Names {
		fmt.Fprintln(&list, name)
	}
	if _, err = s.bucket.put(ctx, recipientsKey, list.Bytes(), ifAbsent); errors.Is(err, errCondition) {
		return s.agreeOnKeys(ctx) // another daemon was quicker
	}
	return err
}
