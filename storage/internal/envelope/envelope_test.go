package envelope

import (
	"bytes"
	"errors"
	"reflect"
	"slices"
	"testing"
)

var contents = Contents{Data: []byte("hello"), AuthorUID: "uid", AuthorScope: []byte("scope")}

// keyrings returns a keyring with data key 1, one with keys 1 and 2, and so on.
func keyrings(t *testing.T, count int) []*Keyring {
	t.Helper()
	master := RandomKey()
	var wrapped []WrappedKey
	var rings []*Keyring
	for i := range count {
		key, err := NewDataKey(master, uint64(i+1))
		if err != nil {
			t.Fatal(err)
		}
		wrapped = append(wrapped, key)
		ring, err := NewKeyring(master, wrapped)
		if err != nil {
			t.Fatal(err)
		}
		rings = append(rings, ring)
	}
	return rings
}

func TestPlainBytes(t *testing.T) {
	t.Parallel()
	const want = "\x01\x00\x0a\x05hello\x12\x03uid\x1a\x05scope"
	ring := keyrings(t, 1)[0]
	if got := ring.Wrap("key", contents, false); string(got) != want {
		t.Errorf("got %q, want %q", got, want)
	}
	if got, err := ring.Unwrap("key", []byte(want+"\x22\x05later")); err != nil || !reflect.DeepEqual(got, contents) {
		t.Errorf("with a field from a later build: got %v, %v", got, err)
	}
	for _, damaged := range []string{"", "\x01", "\x02" + want[1:], want[:len(want)-1], "\x01\x00\x08\x01"} {
		if _, err := ring.Unwrap("key", []byte(damaged)); err == nil {
			t.Errorf("opened %q", damaged)
		}
	}
}

func TestSealedValueCannotBeAltered(t *testing.T) {
	t.Parallel()
	ring := keyrings(t, 2)[1]
	sealed := ring.Wrap("key", contents, true)
	if bytes.Equal(sealed, ring.Wrap("key", contents, true)) {
		t.Error("equal values are sealed alike")
	}
	if _, err := ring.Unwrap("other", sealed); err == nil {
		t.Error("opened under another key")
	}
	for i := range sealed {
		altered := slices.Clone(sealed)
		altered[i] ^= 3 // which also turns data key 2 into 1
		if _, err := ring.Unwrap("key", altered); err == nil {
			t.Errorf("opened with byte %d changed", i)
		}
		if _, err := ring.Unwrap("key", sealed[:i]); err == nil {
			t.Errorf("opened the first %d bytes", i)
		}
	}
}

func TestNewestDataKeySeals(t *testing.T) {
	t.Parallel()
	rings := keyrings(t, 2)
	for i, ring := range rings {
		if got, err := rings[1].Unwrap("key", ring.Wrap("key", contents, true)); err != nil || !reflect.DeepEqual(got, contents) {
			t.Errorf("sealed by key %d: got %v, %v", i+1, got, err)
		}
	}
	if _, err := rings[0].Unwrap("key", rings[1].Wrap("key", contents, true)); err == nil {
		t.Error("the older key sealed a new value")
	}
}

func TestWrongMasterKey(t *testing.T) {
	t.Parallel()
	key, err := NewDataKey(RandomKey(), 1)
	if err != nil {
		t.Fatal(err)
	}
	if _, err := NewKeyring(RandomKey(), []WrappedKey{key}); !errors.Is(err, ErrWrongKey) {
		t.Errorf("got %v, want ErrWrongKey", err)
	}
}
