package identity

import (
	"context"
	"crypto/sha256"
	"crypto/subtle"
	"encoding/hex"
	"runtime"
	"strings"

	"github.com/alexedwards/argon2id"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
)

// cost is OWASP's first choice for argon2id where memory is modest.
var cost = argon2id.Params{Memory: 19 << 10, Iterations: 2, Parallelism: 1, SaltLength: 16, KeyLength: 32}

// hasher keeps a flood of sign-ins from taking the memory and the cores of everything else.
type hasher struct{ running, waiting chan struct{} }

func newHasher() *hasher {
	const maxRunning, maxWaiting = 4, 64
	return &hasher{
		running: make(chan struct{}, min(max(runtime.GOMAXPROCS(0)/2, 1), maxRunning)),
		waiting: make(chan struct{}, maxWaiting),
	}
}

func (h *hasher) turn(ctx context.Context) (done func(), err error) {
	select {
	case h.waiting <- struct{}{}:
		defer func() { <-h.waiting }()
	default:
		return nil, apierrors.NewTooManyRequests("too many passwords are being checked; try again in a moment", 1)
	}
	select {
	case h.running <- struct{}{}:
		return func() { <-h.running }, nil
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

func (h *hasher) hash(ctx context.Context, password string) (string, error) {
	done, err := h.turn(ctx)
	if err != nil {
		return "", err
	}
	defer done()
	return argon2id.CreateHash(password, &cost)
}

// matches compares a password with an argon2id hash, with the SHA-256 that Loft
// stores, or with nothing. All three take the same time.
func (h *hasher) matches(ctx context.Context, password, hash string) (bool, error) {
	done, err := h.turn(ctx)
	if err != nil {
		return false, err
	}
	defer done()
	if isArgon2id(hash) {
		return argon2id.ComparePasswordAndHash(password, hash)
	}
	if _, err := argon2id.CreateHash(password, &cost); err != nil {
		return false, err
	}
	sum := sha256.Sum256([]byte(password))
	return subtle.ConstantTimeCompare([]byte(hex.EncodeToString(sum[:])), []byte(strings.ToLower(hash))) == 1, nil
}

// isArgon2id refuses a cost that would stall the server, since a hash may come from a SharedSecret.
func isArgon2id(hash string) bool {
	const maxMemory, maxIterations = 128 << 10, 10
	params, _, _, err := argon2id.DecodeHash(hash)
	return err == nil && params.Memory <= maxMemory && params.Iterations >= 1 && params.Iterations <= maxIterations &&
		params.Parallelism >= 1 && params.KeyLength >= 16 && params.KeyLength <= 128
}

func isSHA256(hash string) bool {
	decoded, err := hex.DecodeString(hash)
	return err == nil && len(decoded) == sha256.Size
}
