package agekeys

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"filippo.io/age"

	"github.com/durafs/durafs/internal/expect"
)

func fileWith(t *testing.T, text string) string {
	path := filepath.Join(t.TempDir(), "keys")
	expect.OK(t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

func TestKeyFilesAsPeopleHaveThem(t *testing.T) {
	key, err := age.GenerateX25519Identity()
	expect.OK(t, err)
	hybrid, err := age.GenerateHybridIdentity()
	expect.OK(t, err)
	secret, public := key.String(), key.Recipient().String()
	for _, text := range []string{secret, "\uFEFF# created: now\r\n\r\n  " + secret + " \r\n", hybrid.String() + "\n"} {
		ring, err := Load(fileWith(t, text), "")
		expect.OK(t, err)
		sealed, err := ring.Seal([]byte("text"))
		expect.OK(t, err)
		plain, err := ring.Open(sealed)
		expect.OK(t, err)
		expect.Equal(t, "the text", string(plain), "text")
		_, err = ring.Open(sealed[:len(sealed)-1])
		expect.Equal(t, "a cut file is damaged", errors.Is(err, ErrDamaged), true)
	}
	for what, files := range map[string][2]string{
		"an empty file":               {fileWith(t, "")},
		"a public key":                {fileWith(t, public)},
		"a key that is cut":           {fileWith(t, secret[:len(secret)-2])},
		"the key in place of a path":  {secret},
		"a secret key as a recipient": {fileWith(t, secret), fileWith(t, secret)},
		"two kinds":                   {fileWith(t, secret), fileWith(t, hybrid.Recipient().String())},
	} {
		if _, err := Load(files[0], files[1]); err == nil || strings.Contains(err.Error(), secret[20:40]) {
			t.Errorf("%s gave %v", what, err)
		}
	}
	if _, err := ParseRecipients([]string{secret}); err == nil || strings.Contains(err.Error(), secret[20:40]) {
		t.Errorf("a secret key gave %v", err)
	}
}

func TestTheLargestHeaderIsWithinItsBound(t *testing.T) {
	var secrets strings.Builder
	for range MaxRecipients {
		key, err := age.GenerateHybridIdentity()
		expect.OK(t, err)
		secrets.WriteString(key.String() + "\n")
	}
	ring, err := Load(fileWith(t, secrets.String()), "")
	expect.OK(t, err)
	sealed, err := ring.Seal(nil)
	expect.OK(t, err)
	expect.Equal(t, "it is within", int64(len(sealed)) <= Overhead(0), true)
}
