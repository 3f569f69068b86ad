package tokens

import (
	"bytes"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

const (
	idLen        = 12
	secretPrefix = "durafs_"
)

// The kinds of file in a Store.
const (
	// plainFile is HASH.json, and holds a bare Token without scopes. It is all that the first release reads, and
	// that ignores the fields which it does not know. So no token that is narrowed in any other way may be one.
	plainFile = ".json"
	// scopedFile is ID.token, and holds a record.
	scopedFile = ".token"
	// sharedFile is ID.shared, and is the copy of a record in the fleet's bucket.
	sharedFile = ".shared"
)

// record is a token as it is stored.
type record struct {
	Hash  string `json:"hash"`
	Token Token  `json:"token"`
	// Seal is that of a shared record: see [record.sealBy].
	Seal string `json:"seal,omitempty"`

	path string
}

func hash(secret string) string {
	sum := sha256.Sum256([]byte(secret))
	return hex.EncodeToString(sum[:])
}

func newRecord(t Token) (secret string, _ record) {
	secret = secretPrefix + rand.Text()
	now := time.Now().UTC()
	t.ID, t.Created, t.CreatedMS = hash(secret)[:idLen], now.Truncate(time.Second), now.Nanosecond()/1e6
	return secret, record{Hash: hash(secret), Token: t}
}

func (r record) shared() bool { return filepath.Ext(r.path) == sharedFile }

// sealBy signs a record with the hash of its first ancestor's secret. That hash is never in the bucket, so
// whoever can write there can neither make a token nor widen one.
func (r record) sealBy(root record) string {
	r.Seal = ""
	text, _ := json.Marshal(r) // it has only plain values
	mac := hmac.New(sha256.New, []byte(root.Hash))
	mac.Write(text)
	return hex.EncodeToString(mac.Sum(nil))
}

// fitsPlainFile says whether the first release would read a token as no more than it is.
func (t Token) fitsPlainFile() bool {
	return !t.scoped() && !t.Confined() && t.Expires.IsZero() && t.Tenant == "" && t.Limits == Limits{} && t.Parent == ""
}

func read(path string) (record, error) {
	r := record{path: path}
	data, err := os.ReadFile(path)
	if err == nil {
		err = r.decode(data)
	}
	if err != nil {
		return record{}, fmt.Errorf("token %s admits nobody, since its file cannot be read (%w): revoke it, and make another", idOf(path), err)
	}
	return r, nil
}

func (r *record) decode(data []byte) error {
	if hash, plain := strings.CutSuffix(filepath.Base(r.path), plainFile); plain {
		err := json.Unmarshal(data, &r.Token)
		r.Hash, r.Token.ID = hash, idOf(r.path)
		return err
	}
	// A field that a later version has added may narrow the token.
	dec := json.NewDecoder(bytes.NewReader(data))
	dec.DisallowUnknownFields()
	if err := dec.Decode(r); err != nil {
		return err
	}
	if r.Token.ID != idOf(r.path) || !strings.HasPrefix(r.Hash, r.Token.ID) || r.shared() && r.Token.Parent == "" {
		return errors.New("it is not that token's")
	}
	return nil
}

// idOf goes by a file's name, so that a token can be revoked whatever has become of its content.
func idOf(path string) string {
	name := strings.TrimSuffix(filepath.Base(path), filepath.Ext(path))
	return name[:min(len(name), idLen)]
}

func isID(id string) bool { return len(id) == idLen && strings.Trim(id, "0123456789abcdef") == "" }

func isTokenFile(name string) bool {
	return slices.Contains([]string{plainFile, scopedFile, sharedFile}, filepath.Ext(name))
}

// publish writes a file in one step.
func publish(path string, data []byte) error {
	dir := filepath.Dir(path)
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	f, err := os.CreateTemp(dir, "new-")
	if err != nil {
		return err
	}
	defer os.Remove(f.Name())
	_, err = f.Write(data)
	if err := errors.Join(err, f.Sync(), f.Close()); err != nil {
		return err
	}
	return errors.Join(os.Rename(f.Name(), path), syncDir(dir))
}

func syncDir(path string) error {
	dir, err := os.Open(path)
	if err != nil {
		return err
	}
	return errors.Join(dir.Sync(), dir.Close())
}
