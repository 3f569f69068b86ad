// Package agekeys reads age's key files, and encrypts with their keys. No error of its own repeats a key's text.
package agekeys

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"filippo.io/age"
)

const (
	maxFile = 1 << 20
	// MaxRecipients keeps the header of an encrypted file under maxHeader, even with post-quantum keys.
	MaxRecipients = 32
	maxHeader     = 64 << 10
)

// Recipients are the public keys to which something is encrypted.
type Recipients struct {
	// Names are the keys as age writes them, in order, each once.
	Names []string
	keys  []age.Recipient
}

// ParseRecipients reads public keys, of which there must be one.
func ParseRecipients(names []string) (r Recipients, err error) {
	if r.Names = slices.Compact(slices.Sorted(slices.Values(names))); len(r.Names) > MaxRecipients {
		return Recipients{}, fmt.Errorf("there are %d recipients, and the limit is %d", len(r.Names), MaxRecipients)
	}
	for _, name := range r.Names {
		keys, err := age.ParseRecipients(strings.NewReader(name))
		if err != nil || len(keys) != 1 {
			return Recipients{}, errors.New("a recipient is not a public key of age's: give one that starts with age1, as 'age-keygen -y KEYFILE' prints it")
		}
		r.keys = append(r.keys, keys[0])
	}
	if _, err := r.Encrypt(io.Discard); err != nil { // age refuses none, and a mix of kinds
		return Recipients{}, fmt.Errorf("these recipients cannot be used: %w", err)
	}
	return r, nil
}

// ReadRecipients returns the public keys in a file that has one on each line.
func ReadRecipients(path string) ([]string, error) {
	text, err := readTidily(path)
	if err != nil {
		return nil, err
	}
	keys, err := age.ParseRecipients(strings.NewReader(text))
	if err != nil {
		return nil, fmt.Errorf("%s must have public keys, as 'age-keygen -y KEYFILE' prints them: %w", path, err)
	}
	var names []string
	for _, key := range keys {
		names = append(names, fmt.Sprint(key))
	}
	return names, nil
}

// readTidily allows for what an editor or a secret store adds to a key file: a BOM, CRLF and spaces.
func readTidily(path string) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		if strings.Contains(strings.ToUpper(path), "AGE-SECRET-KEY-") {
			err = errors.New("that is a secret key itself: put it in a file, and give the file's path")
		}
		return "", err
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, maxFile+1))
	if err != nil {
		return "", err
	} else if len(data) > maxFile {
		return "", fmt.Errorf("%s is too long for a file of keys", path)
	}
	var tidy strings.Builder
	for line := range strings.Lines(strings.TrimPrefix(string(data), "\uFEFF")) {
		tidy.WriteString(strings.TrimSpace(line) + "\n")
	}
	return tidy.String(), nil
}

// Encrypt returns a writer of an age file, which is whole once that is closed.
func (r Recipients) Encrypt(out io.Writer) (io.WriteCloser, error) {
	return age.Encrypt(out, r.keys...)
}

// Ring has secret keys, and encrypts to their public keys and to some others.
type Ring struct {
	Recipients
	identities []age.Identity
}

// Load reads a file of secret keys, and a file of further recipients unless that is "".
func Load(keyFile, recipientsFile string) (*Ring, error) {
	text, err := readTidily(keyFile)
	if err != nil {
		return nil, err
	}
	ring := &Ring{}
	if ring.identities, err = age.ParseIdentities(strings.NewReader(text)); err != nil {
		return nil, fmt.Errorf("%s must have a secret key, as 'age-keygen -o KEYFILE' writes it, with no passphrase: %w", keyFile, err)
	}
	var names []string
	if recipientsFile != "" {
		if names, err = ReadRecipients(recipientsFile); err != nil {
			return nil, err
		}
	}
	for _, identity := range ring.identities {
		switch identity := identity.(type) {
		case *age.X25519Identity:
			names = append(names, identity.Recipient().String())
		case *age.HybridIdentity:
			names = append(names, identity.Recipient().String())
		}
	}
	ring.Recipients, err = ParseRecipients(names)
	return ring, err
}

// Overhead bounds what encryption adds to so many bytes: a header, and 16 bytes for each 64 KiB.
func Overhead(size int64) int64 { return maxHeader + size/4096 + 32 }

// Seal returns an age file.
func (r *Ring) Seal(plain []byte) ([]byte, error) {
	sealed := bytes.NewBuffer(make([]byte, 0, len(plain)+len(plain)/4096+1024))
	w, err := r.Encrypt(sealed)
	if err != nil {
		return nil, err
	}
	_, err = w.Write(plain)
	err = errors.Join(err, w.Close())
	return sealed.Bytes(), err
}

// Open's failures.
var (
	ErrWrongKey = errors.New("it is encrypted to other keys")
	ErrDamaged  = errors.New("it cannot be decrypted")
)

// Open undoes Seal.
func (r *Ring) Open(sealed []byte) ([]byte, error) {
	plain := bytes.NewBuffer(make([]byte, 0, len(sealed)+bytes.MinRead))
	in, err := age.Decrypt(bytes.NewReader(sealed), r.identities...)
	if err == nil {
		_, err = plain.ReadFrom(in)
	}
	switch {
	case errors.As(err, new(*age.NoIdentityMatchError)):
		return nil, ErrWrongKey
	case err != nil:
		return nil, ErrDamaged
	}
	return plain.Bytes(), nil
}
