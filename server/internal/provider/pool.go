package provider

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"net"
	"slices"
	"sync"
	"time"
)

const (
	// sessionLife is also how long a login outlasts the withdrawal of its credentials.
	sessionLife = 2 * time.Minute
	maxSessions = 256
)

// Pool holds what clients share. The zero value is ready, and costs nothing until it is used.
type Pool struct {
	mu       sync.Mutex
	sessions map[sessionKey]*pooled
	turns    map[string]chan struct{}
	closed   bool
}

// session is the connections and the login of one config.
type session interface{ close() }

// sessionKey covers every credential, so nobody gets a login that they could not have made.
type sessionKey struct {
	dialer *net.Dialer
	config [sha256.Size]byte
}

func keyOf(dialer *net.Dialer, config any) (sessionKey, error) {
	text, err := json.Marshal(config)
	return sessionKey{dialer, sha256.Sum256(fmt.Appendf(text, "%T", config))}, err
}

type pooled struct {
	session session
	expiry  *time.Timer
	holders int // the pool is one, until the session is retired
}

// borrow returns the session for a key, and a function to call when done with it.
func borrow[S session](p *Pool, key sessionKey, open func() S) (S, func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	entry := p.sessions[key]
	if entry == nil {
		entry = &pooled{session: open()}
		if !p.closed && len(p.sessions) < maxSessions {
			if p.sessions == nil {
				p.sessions = map[sessionKey]*pooled{}
			}
			p.sessions[key] = entry
			entry.holders++
			entry.expiry = time.AfterFunc(sessionLife, func() { p.retire(key) })
		}
	}
	entry.holders++
	opened, _ := entry.session.(S) // the key covers the config's type
	return opened, func() { p.release(entry) }
}

func (p *Pool) release(entry *pooled) {
	p.mu.Lock()
	entry.holders--
	last := entry.holders == 0
	p.mu.Unlock()
	if last {
		entry.session.close()
	}
}

func (p *Pool) retire(key sessionKey) {
	p.mu.Lock()
	entry := p.sessions[key]
	delete(p.sessions, key)
	p.mu.Unlock()
	if entry != nil {
		entry.expiry.Stop()
		p.release(entry)
	}
}

// Close ends every login and connection. Those in use end when their calls return.
func (p *Pool) Close() {
	p.mu.Lock()
	p.closed = true
	keys := slices.Collect(maps.Keys(p.sessions))
	p.mu.Unlock()
	var closing sync.WaitGroup
	for _, key := range keys {
		closing.Go(func() { p.retire(key) })
	}
	closing.Wait()
}

// takeTurn waits until no other client is changing the value at an address.
// Only the leader pushes, so this orders pushers where a store has no conditional write.
func (p *Pool) takeTurn(ctx context.Context, address string) (done func(), err error) {
	for {
		p.mu.Lock()
		over, taken := p.turns[address]
		if !taken {
			if p.turns == nil {
				p.turns = map[string]chan struct{}{}
			}
			over = make(chan struct{})
			p.turns[address] = over
		}
		p.mu.Unlock()
		if !taken {
			return func() {
				p.mu.Lock()
				defer p.mu.Unlock()
				delete(p.turns, address)
				close(over)
			}, nil
		}
		select {
		case <-over:
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}
