package push

import (
	"bytes"
	"context"
	"maps"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/garret-io/garret/server/internal/resource"
	"github.com/garret-io/garret/server/internal/stores"
)

// generated is a generator's output. It is stored before it is pushed, so that all stores get the same, and a restart makes no other.
type generated struct {
	Version string            `json:"version"` // of the PushSecret
	Time    time.Time         `json:"time"`
	Data    map[string][]byte `json:"data"`
}

// generate runs a generator once for each interval and each version of its PushSecret.
func (l *leader) generate(ctx context.Context, j *job, object *resource.Object) ([]*corev1.Secret, error) {
	uid, version, interval := object.Meta().GetUid(), versionOf(object.Meta()), intervalOf(specOf(object).GetRefreshInterval())
	if j.generated == nil {
		j.generated = l.generations.Get(uid)
	}
	if last := j.generated; last == nil || last.Version != version || interval > 0 && l.clock.Since(last.Time) >= interval {
		data, err := l.Generators.Generate(ctx, specOf(object).GetSelector().GetGeneratorRef(), stores.ConsumerOf(object))
		if err != nil {
			return nil, err
		}
		next := &generated{Version: version, Time: l.clock.Now(), Data: data}
		if err := l.generations.Change(ctx, uid, func(stored *generated) *generated {
			// A refresh that will change no store is not worth a write.
			if stored != nil && stored.Version == version &&
				(specOf(object).GetUpdatePolicy() == policyIfNotExists || maps.EqualFunc(stored.Data, data, bytes.Equal)) {
				return stored
			}
			return next
		}); err != nil {
			return nil, err
		}
		j.generated = next
	}
	if interval > 0 {
		j.due = j.generated.Time.Add(interval)
	}
	return []*corev1.Secret{{Data: j.generated.Data}}, nil
}
