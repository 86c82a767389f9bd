package provider

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"unicode/utf8"
)

// Store is somewhere to push values: a [*Vault], a [*Kubernetes] or an [*AWS].
//
// A remote value, with all its properties, belongs to the owner who created it.
// Nobody else's Push or Delete changes it.
type Store interface {
	// Validate tries the address and the credentials, and writes no value.
	Validate(ctx context.Context) error
	// Push fails with a [*CollisionError] if it would change what the owner did not create.
	Push(ctx context.Context, entry Entry) (Outcome, error)
	// Delete needs the entry's Owner, RemoteKey, Property and Metadata. It
	// succeeds, doing nothing, if the value is gone or is not the owner's.
	Delete(ctx context.Context, entry Entry) error
}

// Entry is one item of a PushSecret's data, with its source.
type Entry struct {
	// Owner tells one pusher from all others, and is stored with the value.
	Owner               string
	RemoteKey, Property string
	// SecretKey picks one key of Data. Empty means all of it.
	SecretKey string

	Data                map[string][]byte
	Type                string
	Labels, Annotations map[string]string

	// Metadata is a PushSecretMetadata in JSON, or empty.
	Metadata    []byte
	IfNotExists bool
	// ReadKey reads a key of a ConfigMap or Secret beside the source. It is
	// called only if the metadata refers to a resource policy.
	ReadKey func(ctx context.Context, kind, name, key string) ([]byte, error)
}

// Outcome is what a push did.
type Outcome int

// A push that is Skipped found a value, whoever's it is, and was told to keep it.
const (
	Written Outcome = iota + 1
	Unchanged
	Skipped
)

// CollisionError says that a remote key is taken.
type CollisionError struct {
	RemoteKey string
	// Foreign is set if no pusher owns the value.
	Foreign bool
	// Recoverable is set if the value is deleted, but keeps its name for now.
	Recoverable bool
}

func (e *CollisionError) Error() string {
	if e.Recoverable {
		return fmt.Sprintf("the remote key %q belongs to somebody else's deleted secret until its recovery window ends; delete that for good or choose another key", e.RemoteKey)
	}
	if e.Foreign {
		return fmt.Sprintf("the remote key %q holds a value that is not managed by Garret; remove that or choose another key", e.RemoteKey)
	}
	return fmt.Sprintf("the remote key %q belongs to another PushSecret; choose another key", e.RemoteKey)
}

// The marks on a value in Vault or AWS. The first is External Secrets' own.
const (
	managerKey = "managed-by"
	manager    = "external-secrets"
	ownerKey   = "garret-owner"
)

var fitsInTag = shapeOf(`[\w.:/=+@-]+`, 256)

// mark is the owner in a form that every store accepts.
func (e Entry) mark() string {
	if fitsInTag.fits(e.Owner) {
		return e.Owner
	}
	return fmt.Sprintf("%x", sha256.Sum256([]byte(e.Owner)))
}

// mayChange judges a value that exists and has the given mark.
func (e Entry) mayChange(mark string) error {
	if mark == e.mark() {
		return nil
	}
	return &CollisionError{RemoteKey: e.RemoteKey, Foreign: mark == ""}
}

// value returns the chosen key, or the whole source as a JSON object.
func (e Entry) value() ([]byte, error) {
	if e.SecretKey != "" {
		value, found := e.Data[e.SecretKey]
		if !found {
			return nil, fmt.Errorf("the source has no key %q", e.SecretKey)
		}
		return value, nil
	}
	texts := make(map[string]string, len(e.Data))
	for key, value := range e.Data {
		if !utf8.Valid(value) {
			return nil, fmt.Errorf("the source's key %q: %w", key, errNotText)
		}
		texts[key] = string(value)
	}
	return encodeJSON(texts)
}

var errNotText = errors.New("the value is not UTF-8, which JSON would corrupt; encode it in a template, with b64enc")

// encodeJSON sorts keys and leaves HTML's characters alone.
func encodeJSON(value any) ([]byte, error) {
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(value)
	return bytes.TrimSuffix(text.Bytes(), []byte("\n")), err
}

// decodeJSON keeps numbers as they are written. It gives no error, which might quote the text.
func decodeJSON(text []byte, into any) bool {
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.UseNumber()
	return json.Valid(text) && decoder.Decode(into) == nil
}

// errRaced says that a value changed between reading and writing it.
var errRaced = errors.New("somebody else keeps changing the value")

// settle repeats a read and its conditional write while they lose a race.
func settle(attempt func() (Outcome, error)) (outcome Outcome, err error) {
	for range 4 {
		if outcome, err = attempt(); !errors.Is(err, errRaced) {
			break
		}
	}
	return outcome, err
}
