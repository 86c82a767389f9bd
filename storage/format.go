package storage

import (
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
	keyFile := config.EncryptionKeyFile
	if keyFile == "" {
		keyFile = filepath.Join(config.DataDir, "encryption.key")
		if stored == nil {
			if err := createKeyFile(keyFile); err != nil {
				return fmt.Errorf("making the encryption key: %w", err)
			}
		}
	}
	master, err := readKeyFile(keyFile)
	if err != nil {
		return err
	}
	if stored == nil {
		if stored, err = s.createFormat(ctx, master); err != nil {
			return err
		}
	}
	var found format
	if err := json.Unmarshal(stored, &found); err != nil {
		return fmt.Errorf("%s in etcd is damaged: %w", formatKey, err)
	}
	if found.Version != envelope.Format {
		return fmt.Errorf("the store has format %d and this build reads format %d; run the newer Garret that wrote it",
			found.Version, envelope.Format)
	}
	s.offset = found.Offset
	s.keys, err = envelope.NewKeyring(master, found.DataKeys)
	if errors.Is(err, envelope.ErrWrongKey) {
		return fmt.Errorf("wrong encryption key: %s is not the key that this store was made with; "+
			"give the original with --encryption-key-file", keyFile)
	}
	return err
}

func (s *Store) createFormat(ctx context.Context, master []byte) ([]byte, error) {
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
			"put it back, or say where it is with --encryption-key-file", path)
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
