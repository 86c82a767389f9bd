package discovery

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"sync"
)

// body is one form of a document, ready to send.
type body struct {
	data []byte
	hash string
}

// source yields the same body every time.
type source func() (body, error)

// lazily builds a body once, when it is first needed.
func lazily(build func() ([]byte, error)) source {
	return sync.OnceValues(func() (body, error) {
		data, err := build()
		sum := sha256.Sum256(data)
		return body{data, hex.EncodeToString(sum[:])}, err
	})
}

func lazyJSON[T any](build func() T) source {
	return lazily(func() ([]byte, error) { return json.Marshal(build()) })
}

// converted derives one form of a document from another.
func converted(from source, convert func([]byte) ([]byte, error)) source {
	return lazily(func() ([]byte, error) {
		original, err := from()
		if err != nil {
			return nil, err
		}
		return convert(original.data)
	})
}
