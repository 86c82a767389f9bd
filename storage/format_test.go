package storage

import (
	"bytes"
	"encoding/base64"
	"encoding/hex"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/garret-io/garret/storage/internal/envelope"
)

var testKey = base64.StdEncoding.EncodeToString([]byte("a master key only for the tests."))

func (s *site) useKeyFile(t *testing.T, text string) {
	t.Helper()
	s.EncryptionKeyFile = filepath.Join(t.TempDir(), "key")
	check(t, os.WriteFile(s.EncryptionKeyFile, []byte(text), 0o600))
}

// These are bytes that users have on their disks. Never change them: a new
// format gets a test of its own.
func TestFormat1OpensForEver(t *testing.T) {
	onBothEtcds(t, func(t *testing.T, site *site) {
		unhex := func(digits string) string {
			value, err := hex.DecodeString(digits)
			check(t, err)
			return string(value)
		}
		site.useKeyFile(t, testKey)
		site.putRaw(t, map[string]string{
			"/garret/system/format": `{"version":1,"offset":0,"dataKeys":[{"number":1,` +
				`"sealed":"+MAo2ipv1vdJkfd6UFaiVIbxn2jFzE6mGtj8k4PQSt+pk4bEVumbPk5rMaHjPhUnvFO9YSRPrOB2aihC"}]}`,
			"/garret/objects/test/notes/ns/a":   "\x01\x00\x0a\x05hello\x12\x03uid\x1a\x05scope",
			"/garret/objects/test/secrets/ns/a": unhex("0101632f5b0b6e82f001d8f1ca4b07f0493805e7c9088c94afde03c3ae0bd6a6666a6fb6c91b5977c587b8a81a9d465453"),
			"/garret/system/values/ca":          unhex("010132f1aaaa37af0b8a1c5239a66a293d155e4151a9eefe5714a614d5c80a94e54c75235fd3100b308327bf543da2c4d6"),
		})
		store := site.open(t)
		for _, got := range []note{store.notes.Get("ns/a"), store.secrets.Get("ns/a")} {
			if want := (note{"ns/a", got.version, "hello", "uid", "scope"}); got != want {
				t.Errorf("got %v, want %v", got, want)
			}
		}
		ca, err := store.Singleton(bounded(t), "ca", func() ([]byte, error) { return nil, errors.New("not found") })
		if string(ca) != "hello" {
			t.Errorf("the singleton is %q, %v", ca, err)
		}
	})
}

func TestSecretsDoNotReachEtcdsFiles(t *testing.T) {
	onBothEtcds(t, func(t *testing.T, site *site) {
		site.useKeyFile(t, testKey)
		store := site.open(t)
		put(t, store.notes, "a", "plain-marker")
		put(t, store.secrets, "a", "secret-marker")
		_, err := store.Singleton(bounded(t), "ca", func() ([]byte, error) { return []byte("secret-marker"), nil })
		check(t, err)
		store.close()

		found := map[string]bool{}
		check(t, filepath.WalkDir(site.etcdDir, func(path string, file fs.DirEntry, err error) error {
			if err != nil || file.IsDir() || filepath.Ext(path) == ".tmp" { // the next log, still empty
				return err
			}
			content, err := os.ReadFile(path)
			for _, marker := range []string{"plain-marker", "secret-marker", testKey, "a master key"} {
				if bytes.Contains(content, []byte(marker)) {
					found[marker] = true
				}
			}
			return err
		}))
		if !maps.Equal(found, map[string]bool{"plain-marker": true}) {
			t.Errorf("etcd's files hold %v, want only the plain marker", found)
		}
		if got := site.open(t).secrets.Get("a").text; got != "secret-marker" {
			t.Errorf("read back %q", got)
		}
	})
}

func TestMovedSecretIsRefused(t *testing.T) {
	onBothEtcds(t, func(t *testing.T, site *site) {
		store := site.open(t)
		put(t, store.secrets, "theirs", "text")
		store.close()
		values, _ := site.dump(t)
		site.putRaw(t, map[string]string{store.secrets.prefix + "mine": values[store.secrets.prefix+"theirs"]})
		site.refuses(t, "secrets/mine: the value was altered, or moved")
	})
}

func TestBadKeyFileChangesNothing(t *testing.T) {
	onBothEtcds(t, func(t *testing.T, site *site) {
		store := site.open(t)
		secret := put(t, store.secrets, "a", "text")
		store.close()
		before, revision := site.dump(t)
		keyFile := filepath.Join(site.DataDir, "encryption.key")
		original, err := os.ReadFile(keyFile)
		check(t, err)

		check(t, os.Remove(keyFile))
		site.refuses(t, keyFile+" is missing")
		if _, err := os.Stat(keyFile); err == nil {
			t.Error("a new key was made for an old store")
		}
		for text, cause := range map[string]string{
			base64.StdEncoding.EncodeToString(envelope.RandomKey()): "wrong encryption key",
			"c2hvcnQ=": "must hold 32 bytes in base64",
			"":         "must hold 32 bytes in base64",
		} {
			site.useKeyFile(t, text)
			site.refuses(t, cause)
		}

		if after, now := site.dump(t); now != revision || !maps.Equal(after, before) {
			t.Errorf("etcd went from revision %d to %d", revision, now)
		}
		site.useKeyFile(t, string(original))
		if got := site.open(t).secrets.Get("a"); got != secret {
			t.Errorf("with the right key: got %v, want %v", got, secret)
		}
	})
}

func TestKeyFileAsEditorsSaveIt(t *testing.T) {
	t.Parallel()
	site := externalSite(t)
	site.useKeyFile(t, testKey)
	secret := put(t, site.open(t).secrets, "a", "text")
	for _, text := range []string{testKey + "\r\n", "\ufeff" + testKey + "\r\n\r\n", " " + testKey + " \n", testKey[:20] + "\r\n" + testKey[20:]} {
		site.useKeyFile(t, text)
		if got := site.open(t).secrets.Get("a"); got != secret {
			t.Errorf("%q: got %v, want %v", text, got, secret)
		}
	}
}

func TestUnknownFormatIsRefused(t *testing.T) {
	onBothEtcds(t, func(t *testing.T, site *site) {
		// Nothing but the version need be as it was, not even the key file.
		site.putRaw(t, map[string]string{formatKey: `{"version":2,"dataKeys":"elsewhere"}`})
		site.refuses(t, "the store has format 2")
		site.putRaw(t, map[string]string{formatKey: `{}`})
		site.refuses(t, "is damaged")
	})
}

func TestOffsetRaisesVersions(t *testing.T) {
	onBothEtcds(t, func(t *testing.T, site *site) {
		first := site.open(t)
		old := put(t, first.notes, "a", "one")
		first.close()
		values, _ := site.dump(t)
		site.putRaw(t, map[string]string{formatKey: strings.Replace(values[formatKey], `"offset":0`, `"offset":1000`, 1)})

		store := site.open(t)
		raised := store.notes.Get("a")
		if raised.version != old.version+1000 {
			t.Errorf("version %d became %d", old.version, raised.version)
		}
		if _, err := store.notes.Cursor(old.version); !errors.Is(err, ErrExpired) {
			t.Errorf("a cursor below the offset: got %v, want ErrExpired", err)
		}
		for _, key := range []string{"a", "absent"} {
			if _, err := store.notes.Put(bounded(t), Record{Key: key, Version: old.version}); !errors.Is(err, ErrConflict) {
				t.Errorf("updating %q from below the offset: got %v, want a conflict", key, err)
			}
		}
		next := put(t, store.notes, "a", "two")
		changes := readTo(t, cursorAt(t, store.notes, raised.version), next.version)
		same(t, "changes", changes, []Change[note]{{next.version, raised, next}})
	})
}

func TestOneStorePerFolder(t *testing.T) {
	t.Parallel()
	site := embeddedSite(t)
	first := site.open(t)
	site.refuses(t, site.DataDir+" is in use")
	written := put(t, first.notes, "a", "the first is unharmed")
	first.close()
	if got := site.open(t).notes.Get("a"); got != written {
		t.Errorf("got %v, want %v", got, written)
	}
}
