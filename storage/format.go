package storage

import (
	"cmp"
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/google/renameio/v2/maybe"

	"github.com/garret-io/garret/storage/internal/envelope"
)

const formatKey = systemPrefix + "format"

// format is the one value without an envelope: it says how to read the rest.
type format struct {
	Version int `json:"version"`
	// Offset is added to etcd's revisions, so that versions still rise after a
	// move to another etcd.
	Offset   int64                 `json:"offset"`
	DataKeys []envelope.WrappedKey `json:"dataKeys"`
}

// openFormat reads the store's format, or writes it if the store is new.
func (s *Store) openFormat(ctx context.Context, config Config) error {
	stored, err := s.get(ctx, formatKey)
	if err != nil {
		return err
	}
	keyFile := cmp.Or(config.EncryptionKeyFile, filepath.Join(config.DataDir, "encryption.key"))
	if stored == nil {
		if config.EncryptionKeyFile == "" {
			if err := createKeyFile(keyFile); err != nil {
				return fmt.Errorf("making the encryption key: %w", err)
			}
		}
		if stored, err = s.createFormat(ctx, keyFile); err != nil {
			return err
		}
	}
	found, err := parseFormat(stored)
	if err != nil {
		return err
	}
	master, err := readKeyFile(keyFile)
	if err != nil {
		return err
	}
	s.offset = found.Offset
	s.keys, err = envelope.NewKeyring(master, found.DataKeys)
	if errors.Is(err, envelope.ErrWrongKey) {
		return fmt.Errorf("wrong encryption key: %s is not the key that this store was made with; "+
			"give the original with --encryption-key-file", keyFile)
	}
	return err
}

func parseFormat(stored []byte) (format, error) {
	var found format
	err := json.Unmarshal(stored, &found)
	switch {
	case found.Version > envelope.Format: // whose other fields may not parse
		return format{}, fmt.Errorf("the store has format %d and this build reads format %d; run the newer Garret that wrote it",
			found.Version, envelope.Format)
	case err != nil || found.Version != envelope.Format:
		return format{}, fmt.Errorf("%s in etcd is damaged; restore etcd from a backup", formatKey)
	}
	return found, nil
}

func (s *Store) createFormat(ctx context.Context, keyFile string) ([]byte, error) {
	master, err := readKeyFile(keyFile)
	if err != nil {
		return nil, err
	}
	dataKey, err := envelope.NewDataKey(master, 1)
	if err != nil {
		return nil, err
	}
	fresh, err := json.Marshal(format{Version: envelope.Format, DataKeys: []envelope.WrappedKey{dataKey}})
	if err != nil {
		return nil, err
	}
	return s.putOnce(ctx, formatKey, fresh)
}

func createKeyFile(path string) error {
	if _, err := os.Stat(path); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	return maybe.WriteFile(path, []byte(base64.StdEncoding.EncodeToString(envelope.RandomKey())+"\n"), 0o600)
}

func readKeyFile(path string) ([]byte, error) {
	text, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("the encryption key file %s is missing; "+
			"a store opens only with the key that it was made with, and for a new one `openssl rand -base64 32` prints a key", path)
	} else if err != nil {
		return nil, fmt.Errorf("reading the encryption key file: %w", err)
	}
	key, err := base64.StdEncoding.DecodeString(strings.Trim(string(text), "\ufeff \t\r\n"))
	if err != nil || len(key) != envelope.KeySize {
		return nil, fmt.Errorf("the encryption key file %s must hold %d bytes in base64, as `openssl rand -base64 %[2]d` prints",
			path, envelope.KeySize)
	}
	return key, nil
}
