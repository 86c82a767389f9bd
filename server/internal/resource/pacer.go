package resource

import (
	"time"

	"golang.org/x/time/rate"
)

// pacer lets events gather while many watchers are busy, because a write to the
// network costs far more than an event within it. It bounds the rate of writes
// over all watches, so idle ones do not count and a few busy ones never wait.
// The pause belongs to the network and not to the API, so it takes real time.
type pacer struct{ writes *rate.Limiter }

func newPacer() pacer {
	const perSecond, burst = 12_000, 1000
	return pacer{rate.NewLimiter(perSecond, burst)}
}

func (p pacer) wait(grpc bool) {
	const longest = 50 * time.Millisecond
	writes := 1
	if grpc { // its clients answer data with a ping, which needs a write too
		writes = 2
	}
	now := time.Now()
	if p.writes.TokensAt(now) < -float64(p.writes.Limit())*longest.Seconds() {
		time.Sleep(longest)
		return
	}
	time.Sleep(p.writes.ReserveN(now, writes).DelayFrom(now))
}
