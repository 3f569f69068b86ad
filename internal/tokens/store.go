package tokens

import (
	"crypto/hmac"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/durafs/durafs/internal/api"
)

// maxLine is how many tokens a line of descent may have, since each request reads them all.
const maxLine = 8

// ErrExpired is for a token whose time is over. It matches fs.ErrNotExist.
var ErrExpired = fmt.Errorf("the token has expired: %w", fs.ErrNotExist)

// Store is the folder that holds the tokens.
type Store string

func (s Store) path(name, kind string) string { return filepath.Join(string(s), name+kind) }

// Create makes a token with some rights, and returns its secret, which cannot be had again.
func (s Store) Create(t Token) (secret string, _ Token, err error) {
	secret, r := s.unused(t)
	path, content := s.path(r.Token.ID, scopedFile), any(r)
	if t.fitsPlainFile() {
		path, content = s.path(r.Hash, plainFile), r.Token
	}
	data, err := json.Marshal(content)
	if err != nil {
		return "", t, err
	}
	return secret, r.Token, publish(path, append(data, '\n'))
}

// unused returns a new record, whose file would replace no other.
func (s Store) unused(t Token) (string, record) {
	for {
		secret, r := newRecord(t)
		if _, err := s.byID(r.Token.ID); err != nil {
			return secret, r
		}
	}
}

// Find returns the token of a secret. The error matches fs.ErrNotExist if there is none that is still valid.
func (s Store) Find(secret string) (Token, error) { return tokenOf(s.find(secret)) }

// Get is Find, by a token's ID.
func (s Store) Get(id string) (Token, error) { return tokenOf(s.get(id)) }

func tokenOf(line []record, err error) (Token, error) {
	if err != nil {
		return Token{}, err
	}
	return line[0].Token, nil
}

func (s Store) find(secret string) ([]record, error) {
	sum := hash(secret)
	r, err := read(s.path(sum, plainFile))
	if errors.Is(err, fs.ErrNotExist) {
		r, err = s.byID(sum[:idLen])
	}
	if err != nil {
		return nil, err
	}
	if !hmac.Equal([]byte(r.Hash), []byte(sum)) {
		return nil, fs.ErrNotExist
	}
	return lineOf(r, s.byID)
}

func (s Store) get(id string) ([]record, error) {
	r, err := s.byID(id)
	if errors.Is(err, fs.ErrNotExist) {
		r, err = s.plainByID(id)
	}
	if err != nil {
		return nil, err
	}
	return lineOf(r, s.byID)
}

// byID reads any record but that of a plain file.
func (s Store) byID(id string) (record, error) {
	if !isID(id) {
		return record{}, fs.ErrNotExist
	}
	r, err := read(s.path(id, scopedFile))
	if errors.Is(err, fs.ErrNotExist) {
		return read(s.path(id, sharedFile))
	}
	return r, err
}

func (s Store) plainByID(id string) (record, error) {
	paths, err := s.filesOf(id)
	if err != nil {
		return record{}, err
	}
	if len(paths) == 0 {
		return record{}, fs.ErrNotExist
	}
	return read(paths[0])
}

// lineOf returns a record and then its ancestors, if all of them are valid. A child never expires after its parent.
func lineOf(r record, byID func(string) (record, error)) ([]record, error) {
	if r.Token.Expired(time.Now()) {
		return nil, ErrExpired
	}
	line := []record{r}
	for r.Token.Parent != "" {
		if len(line) == maxLine {
			return nil, fs.ErrNotExist
		}
		var err error
		if r, err = byID(r.Token.Parent); err != nil {
			return nil, err
		}
		line = append(line, r)
	}
	for _, descendant := range line {
		if descendant.shared() && !hmac.Equal([]byte(descendant.Seal), []byte(descendant.sealBy(r))) {
			return nil, fs.ErrNotExist
		}
	}
	return line, nil
}

func (s Store) files() (paths []string, _ error) {
	entries, err := os.ReadDir(string(s))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	for _, entry := range entries {
		if isTokenFile(entry.Name()) {
			paths = append(paths, filepath.Join(string(s), entry.Name()))
		}
	}
	return paths, err
}

func (s Store) filesOf(id string) ([]string, error) {
	paths, err := s.files()
	return slices.DeleteFunc(paths, func(path string) bool { return idOf(path) != id }), err
}

// records reads every file, whether its token is valid or not.
func (s Store) records() (all []record, damaged []error, _ error) {
	paths, err := s.files()
	for _, path := range paths {
		if r, err := read(path); err == nil {
			all = append(all, r)
		} else if !errors.Is(err, fs.ErrNotExist) { // revoked just now
			damaged = append(damaged, err)
		}
	}
	return all, damaged, err
}

// List returns the valid tokens, oldest first, and an error for each that is damaged.
func (s Store) List() (all []Token, damaged []error, _ error) {
	records, damaged, err := s.records()
	all = []Token{}
	for _, r := range records {
		if _, err := lineOf(r, s.byID); err == nil {
			all = append(all, r.Token)
		}
	}
	slices.SortStableFunc(all, func(a, b Token) int { return a.Created.Compare(b.Created) })
	return all, damaged, err
}

// ErrNoToken is for an ID that names no token, or none that the caller may know of.
func ErrNoToken(id string) error {
	return api.Missing("token", "there is no token %.70q: 'durafs token list' shows their ids", id)
}

// Revoke removes a token for good, with all that descend from it. Those are invalid as soon as it has gone.
func (s Store) Revoke(id string) error {
	paths, err := s.filesOf(id)
	if err != nil {
		return err
	}
	if len(paths) == 0 {
		return ErrNoToken(id)
	}
	records, _, err := s.records()
	if err != nil {
		return err
	}
	children := map[string][]string{}
	for _, r := range records {
		children[r.Token.Parent] = append(children[r.Token.Parent], r.path)
	}
	for i := 0; i < len(paths); i++ {
		parent := idOf(paths[i])
		paths = append(paths, children[parent]...)
		delete(children, parent)
	}
	return s.remove(paths)
}

// Sweep removes the tokens that have expired, and those that have lost their parent.
// A shared one keeps its place without a parent, which another daemon may have.
func (s Store) Sweep() error {
	records, _, err := s.records()
	var dead []string
	for _, r := range records {
		_, invalid := lineOf(r, s.byID)
		if errors.Is(invalid, ErrExpired) || errors.Is(invalid, fs.ErrNotExist) && !r.shared() {
			dead = append(dead, r.path)
		}
	}
	return errors.Join(err, s.remove(dead))
}

// revoked is the folder in which shared tokens wait for a daemon to delete them from the bucket.
func (s Store) revoked() string { return filepath.Join(string(s), "revoked") }

func (s Store) remove(paths []string) (failure error) {
	if len(paths) == 0 {
		return nil
	}
	for _, path := range paths {
		if err := s.removeFile(path); !errors.Is(err, fs.ErrNotExist) {
			failure = errors.Join(failure, err)
		}
	}
	if err := syncDir(s.revoked()); !errors.Is(err, fs.ErrNotExist) {
		failure = errors.Join(failure, err)
	}
	return errors.Join(failure, syncDir(string(s)))
}

func (s Store) removeFile(path string) error {
	if filepath.Ext(path) != sharedFile {
		return os.Remove(path)
	}
	if err := os.MkdirAll(s.revoked(), 0o700); err != nil {
		return err
	}
	return os.Rename(path, filepath.Join(s.revoked(), idOf(path)))
}
