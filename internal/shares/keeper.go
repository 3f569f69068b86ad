package shares

import (
	"bytes"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	mathrand "math/rand/v2"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/durafs/durafs/internal/api"
	"github.com/durafs/durafs/internal/durable"
)

const (
	minKey      = 32
	aliasPrefix = "env-"
)

// A Claim is what a link's URL says.
type Claim struct {
	ID      string    `json:"id"`
	Expires time.Time `json:"expires"`
	// Issuer names the token that made the link. It is empty for the daemon's own user.
	Issuer string `json:"issuer,omitempty"`
}

// ErrNoLink is for every link that does not work, so that a stranger learns nothing of the workspace.
func ErrNoLink() error {
	return api.Missing("link", "this link is wrong, has expired or has been revoked: ask for a new one")
}

// A Keeper signs and checks links. It has a folder, for its key and for the links that have been revoked.
type Keeper struct {
	dir string

	mu  sync.Mutex
	key []byte // nil until it is needed
}

// NewKeeper returns the keeper of a folder. It signs with the content of keyFile, or if that is empty with a key of its own.
func NewKeeper(dir, keyFile string) (*Keeper, error) {
	k := &Keeper{dir: dir}
	if keyFile == "" {
		return k, nil
	}
	key, err := os.ReadFile(keyFile)
	if k.key = bytes.TrimSpace(key); err == nil && len(k.key) < minKey {
		err = fmt.Errorf("%s has fewer than %d bytes", keyFile, minKey)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot use the key for share links (%w): make one with 'openssl rand -hex 32'", err)
	}
	return k, nil
}

// signingKey returns the key. If there is none, it makes one with create, and otherwise no link can be valid.
func (k *Keeper) signingKey(create bool) ([]byte, error) {
	k.mu.Lock()
	defer k.mu.Unlock()
	if k.key != nil {
		return k.key, nil
	}
	file := filepath.Join(k.dir, "key")
	key, err := os.ReadFile(file)
	if errors.Is(err, fs.ErrNotExist) {
		if !create {
			return nil, ErrNoLink()
		}
		if err = durable.SaveJSON(file, rand.Text()+rand.Text()); err == nil {
			key, err = os.ReadFile(file)
		}
	}
	if key = bytes.TrimSpace(key); err != nil || len(key) < minKey {
		return nil, api.Errorf(api.CodeFailed, "the server cannot use its key for share links: check .daemon/shares/key in its home, and the space there")
	}
	k.key = key
	return key, nil
}

// sign returns the signature of some texts, none of which has a NUL.
func (k *Keeper) sign(create bool, texts ...string) (string, error) {
	key, err := k.signingKey(create)
	if err != nil {
		return "", err
	}
	mac := hmac.New(sha256.New, key)
	mac.Write([]byte(strings.Join(texts, "\x00")))
	return base64.RawURLEncoding.EncodeToString(mac.Sum(nil)[:24]), nil
}

// Sign returns the link of a claim, which holds only for the tree of that name.
func (k *Keeper) Sign(tree string, c Claim) (link string, _ error) {
	claim := fmt.Sprintf("%s.%d.%s", c.ID, c.Expires.Unix(), c.Issuer)
	signature, err := k.sign(true, "link", tree, claim)
	return claim + "." + signature, err
}

// Alias returns an issuer for a secret that has no ID. It tells nothing of the secret.
func (k *Keeper) Alias(secret string) (string, error) {
	signature, err := k.sign(true, "issuer", secret)
	return aliasPrefix + signature[:min(len(signature), 12)], err
}

// IsAlias says whether an issuer is one that Alias returns.
func IsAlias(issuer string) bool { return strings.HasPrefix(issuer, aliasPrefix) }

// Check returns the claim of a link that Sign has made for a tree, unless it has expired or was revoked here.
func (k *Keeper) Check(tree, link string) (Claim, error) {
	parts := strings.SplitN(link, ".", 5)
	if len(parts) != 4 || strings.ContainsRune(tree+link, 0) {
		return Claim{}, ErrNoLink()
	}
	signature, err := k.sign(false, "link", tree, strings.Join(parts[:3], "."))
	if err != nil {
		return Claim{}, err
	}
	seconds, _ := strconv.ParseInt(parts[1], 10, 64) // the signature vouches for it
	c := Claim{ID: parts[0], Expires: time.Unix(seconds, 0).UTC(), Issuer: parts[2]}
	if !hmac.Equal([]byte(signature), []byte(parts[3])) || !k.Live(c) {
		return Claim{}, ErrNoLink()
	}
	return c, nil
}

// Live says that a claim has not expired, and was not revoked here.
func (k *Keeper) Live(c Claim) bool {
	_, err := os.Stat(filepath.Join(k.revoked(), c.ID))
	return errors.Is(err, fs.ErrNotExist) && time.Now().Before(c.Expires)
}

func (k *Keeper) revoked() string { return filepath.Join(k.dir, "revoked") }

// Revoke remembers a claim until it expires, since a backup that is put back has its record again.
func (k *Keeper) Revoke(c Claim) error {
	k.mu.Lock()
	defer k.mu.Unlock()
	file := filepath.Join(k.revoked(), c.ID)
	if err := durable.SaveJSON(file, c); err != nil {
		return api.Errorf(api.CodeFailed, "the server cannot note that the link is revoked: check the space in its home")
	}
	k.forgetSome()
	return nil
}

// forgetSome looks at a few revoked claims, chosen at random, and removes those that have expired.
func (k *Keeper) forgetSome() {
	const few = 16
	entries, _ := os.ReadDir(k.revoked()) // the next revocation tries again
	for range min(few, len(entries)) {
		file := filepath.Join(k.revoked(), entries[mathrand.IntN(len(entries))].Name())
		var c Claim
		if text, err := os.ReadFile(file); err == nil && json.Unmarshal(text, &c) == nil && time.Now().After(c.Expires) {
			_ = os.Remove(file)
		}
	}
}
