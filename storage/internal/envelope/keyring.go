package envelope

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/rand"
	"errors"
	"strconv"
)

// KeySize is the length in bytes of the master key and of each data key.
const KeySize = 32

// ErrWrongKey means that a master key is not the one that wrapped the data keys.
var ErrWrongKey = errors.New("the master key does not unwrap the data keys")

// WrappedKey is a data key sealed by the master key, and so safe to store.
type WrappedKey struct {
	Number uint64 `json:"number"`
	Sealed []byte `json:"sealed"`
}

// Keyring holds the data keys. The one with the highest number seals new values.
type Keyring struct {
	keys    map[uint64]cipher.AEAD
	current uint64
}

// RandomKey returns a new master or data key.
func RandomKey() []byte {
	key := make([]byte, KeySize)
	rand.Read(key)
	return key
}

// NewDataKey makes the data key of that number, which must not be 0.
func NewDataKey(master []byte, number uint64) (WrappedKey, error) {
	wrapper, err := newAEAD(master)
	if err != nil {
		return WrappedKey{}, err
	}
	return WrappedKey{Number: number, Sealed: wrapper.Seal(nil, nil, RandomKey(), keyLabel(number))}, nil //nolint:gosec // the cipher draws its own nonce
}

// NewKeyring unwraps the data keys.
func NewKeyring(master []byte, wrapped []WrappedKey) (*Keyring, error) {
	if len(wrapped) == 0 {
		return nil, errors.New("the store has no data key")
	}
	wrapper, err := newAEAD(master)
	if err != nil {
		return nil, err
	}
	ring := &Keyring{keys: map[uint64]cipher.AEAD{}}
	for _, key := range wrapped {
		plain, err := wrapper.Open(nil, nil, key.Sealed, keyLabel(key.Number))
		if err != nil {
			return nil, ErrWrongKey
		}
		if ring.keys[key.Number], err = newAEAD(plain); err != nil {
			return nil, err
		}
		ring.current = max(ring.current, key.Number)
	}
	return ring, nil
}

func keyLabel(number uint64) []byte {
	return strconv.AppendUint([]byte("data key "), number, 10)
}

func newAEAD(key []byte) (cipher.AEAD, error) {
	block, err := aes.NewCipher(key)
	if err != nil {
		return nil, err
	}
	return cipher.NewGCMWithRandomNonce(block)
}
