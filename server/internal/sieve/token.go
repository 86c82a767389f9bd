package sieve

import (
	"bytes"
	"crypto/aes"
	"crypto/cipher"
	"encoding/base64"
	"fmt"

	"github.com/go-json-experiment/json"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
)

// tokenBlock is more than a cursor needs for the longest names. Padding to it
// hides how long the name in the cluster's own token is.
const tokenBlock = 1024

// cursor says where a list goes on: in which of the cluster's pages, and where in it.
type cursor struct {
	Continue string      `json:"c,omitempty"` // the cluster's token, which may name anyone's object
	Version  string      `json:"v,omitempty"` // finds the first page, which has no token
	After    string      `json:"a,omitempty"` // the page's items up to this key have been served
	Sight    fingerprint `json:"s"`
}

// tokens turns cursors into continue tokens that only their subject can use,
// and nobody can read.
type tokens struct{ aead cipher.AEAD }

func newTokens(key []byte) tokens {
	if len(key) != 32 {
		panic("sieve: the key must have 32 bytes")
	}
	block, _ := aes.NewCipher(key)                 // fails only for a key's size
	aead, _ := cipher.NewGCMWithRandomNonce(block) // fails only for other ciphers
	return tokens{aead}
}

func (t tokens) seal(at cursor, owner subject) string {
	plain, _ := marshal(at) // strings and bytes always encode
	plain = append(plain, bytes.Repeat([]byte{' '}, tokenBlock-len(plain)%tokenBlock)...)
	return base64.RawURLEncoding.EncodeToString(t.aead.Seal(nil, nil, plain, owner.binding())) //nolint:gosec // this AEAD makes its own random nonce
}

func (t tokens) open(token string, owner subject) (cursor, error) {
	var at cursor
	data, err := base64.RawURLEncoding.DecodeString(token)
	if err == nil {
		data, err = t.aead.Open(nil, nil, data, owner.binding())
	}
	if err != nil || json.Unmarshal(data, &at) != nil {
		return cursor{}, apierrors.NewBadRequest("the continue token was not issued to you for this resource; list again without it")
	}
	return at, nil
}

func (s subject) binding() []byte {
	return fmt.Appendf(nil, "%q %q", s.viewer, s.resource)
}
