package push

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"

	esv1 "github.com/garret-io/garret/gen/garret/externalsecrets/v1alpha1"
	"github.com/garret-io/garret/server/internal/cluster"
	"github.com/garret-io/garret/server/internal/provider"
	"github.com/garret-io/garret/server/internal/resource"
	"github.com/garret-io/garret/server/internal/stores"
	"github.com/garret-io/garret/server/internal/validate"
)

// planFor reads the source of a PushSecret, and gives each of its stores an order.
func (l *leader) planFor(ctx context.Context, uid string) error {
	object := l.withUID(uid)
	if object == nil {
		return l.forget(ctx, uid)
	}
	stored, _ := l.jobs.LoadOrStore(uid, &job{})
	j, _ := stored.(*job)
	l.follow(j, object)
	p, err := l.draw(ctx, j, object)
	if ctx.Err() != nil {
		return nil //nolint:nilerr // the term has ended, and the next begins anew
	}
	if err != nil {
		p = plan{object: object, trouble: new(verdictOn(err))}
	}
	j.adopt(p)
	for store := range p.orders {
		l.deliveries.add(route{uid, store})
	}
	l.reports.add(uid)
	if !j.due.IsZero() {
		l.refreshes.set(uid, j.due.Sub(l.clock.Now()))
	}
	return err
}

func specOf(object *resource.Object) *esv1.PushSecretSpec {
	return resource.As[*esv1.PushSecret](object).GetSpec()
}

// follow watches what a PushSecret reads, and begins a round when one is due.
func (l *leader) follow(j *job, object *resource.Object) {
	stamp, now := stampOf(object), l.clock.Now()
	if stamp != j.stamp {
		former := j.unwatch
		if j.unwatch = l.watchSources(object); former != nil {
			former()
		}
	} else if j.due.IsZero() || now.Before(j.due) {
		return
	}
	j.round.Add(1)
	j.stamp, j.due = stamp, time.Time{}
	if interval := intervalOf(specOf(object).GetRefreshInterval()); interval > 0 {
		j.due = now.Add(interval)
	}
}

func (l *leader) draw(ctx context.Context, j *job, object *resource.Object) (plan, error) {
	p := plan{object: object, orders: map[storeRef]*order{}}
	if object.Deleting() {
		l.orderRemovals(j, p, nil)
		return p, nil
	}
	sources, err := l.sourcesOf(ctx, j, object)
	if err != nil {
		return p, err
	}
	if len(sources) == 0 {
		p.trouble = new(absenceOf(object))
		l.orderRemovals(j, p, nil)
		return p, nil
	}
	values, err := valuesOf(object, sources)
	if err != nil {
		return p, err
	}
	chosen, spared, err := l.storesOf(object)
	if err != nil {
		p.trouble = new(verdictOn(err))
	}
	for ref, store := range chosen {
		put(&j.known, ref, store)
		p.orders[ref] = j.orderFor(object, store, values)
	}
	l.orderRemovals(j, p, spared)
	return p, nil
}

func absenceOf(object *resource.Object) verdict {
	message := "no Secret matches the selector"
	if name := specOf(object).GetSelector().GetSecret().GetName(); name != "" {
		message = fmt.Sprintf("the Secret %q does not exist", name)
	}
	if resource.As[*esv1.PushSecret](object).GetStatus().GetRefreshTime() == nil {
		return failed(reasonErrored, message)
	}
	return failed(reasonSourceDeleted, message)
}

// orderRemovals gives an empty order to each store that has none, and may hold something. That includes those with a delivery under way.
func (l *leader) orderRemovals(j *job, p plan, spared []storeRef) {
	uid, consumer := p.object.Meta().GetUid(), stores.ConsumerOf(p.object)
	maps.DeleteFunc(j.known, func(ref storeRef, _ *resource.Object) bool { return p.orders[ref] == nil && j.settled(ref) })
	former := slices.Collect(maps.Keys(j.known))
	for key := range l.ledgers.Under(uid + "/") {
		former = append(former, storeRef(strings.TrimPrefix(key, uid+"/")))
	}
	for _, ref := range former {
		if p.orders[ref] != nil || slices.Contains(spared, ref) {
			continue
		}
		kind, name := ref.split()
		store := consumer.Find(l.storeKind(kind), name)
		if store == nil { // one that was deleted along with the PushSecret still serves for this
			store = j.known[ref]
		}
		p.orders[ref] = j.orderFor(p.object, store, nil)
	}
}

func (j *job) orderFor(object, store *resource.Object, values []value) *order {
	o := &order{
		store: store, consumer: stores.ConsumerOf(object), values: values, round: j.round.Load(),
		owner:   resource.As[*esv1.PushSecret](object).GetStatus().GetOwner(),
		deletes: specOf(object).GetDeletionPolicy() == policyDelete,
		wayOut:  "to leave it there, set deletionPolicy to None",
	}
	if object.Deleting() {
		o.wayOut = "to leave it there, remove the finalizer " + finalizer
	}
	parts := []any{stampOf(object), object.Author}
	if store != nil {
		parts = append(parts, stampOf(store))
	}
	for _, v := range values {
		parts = append(parts, v.source)
	}
	o.digest = cluster.Digest(parts)
	return o
}

func (f *Feature) storeKind(name string) *resource.Kind {
	if name == kindClusterStore {
		return f.Stores.ClusterStores
	}
	return f.Stores.Stores
}

// storesOf returns the stores to push to, and those that are referred to but must be left alone. It goes on after a fault.
func (f *Feature) storesOf(object *resource.Object) (chosen map[storeRef]*resource.Object, spared []storeRef, err error) {
	consumer, chosen := stores.ConsumerOf(object), map[storeRef]*resource.Object{}
	for _, ref := range specOf(object).GetSecretStoreRefs() {
		var found []*resource.Object
		if kind := f.storeKind(ref.GetKind()); ref.GetLabelSelector() != nil {
			selector := validate.Selector(ref.GetLabelSelector())
			found = slices.DeleteFunc(consumer.All(kind), func(store *resource.Object) bool { return !selector.Matches(labels.Set(store.Meta().GetLabels())) })
		} else if store := consumer.Find(kind, ref.GetName()); store != nil {
			found = append(found, store)
		} else {
			spared = append(spared, refTo(ref.GetKind(), ref.GetName()))
			err = fmt.Errorf("the %s %q does not exist", ref.GetKind(), ref.GetName())
		}
		for _, store := range found {
			if name := refTo(ref.GetKind(), store.Meta().GetName()); stores.IsOurs(store) && !store.Deleting() {
				chosen[name] = store
			} else {
				spared = append(spared, name)
			}
		}
	}
	switch {
	case len(chosen) > maxStores:
		return nil, append(spared, slices.Collect(maps.Keys(chosen))...), fmt.Errorf("secretStoreRefs selects %d stores, and the limit is %d", len(chosen), maxStores)
	case len(chosen) == 0 && err == nil:
		err = errors.New("secretStoreRefs selects no store, other than those that are being deleted or name another controller")
	}
	return chosen, spared, err
}

// valuesOf leaves out whatever a later source or entry would overwrite, so that a refresh finds everything in place.
func valuesOf(object *resource.Object, sources []*corev1.Secret) (values []value, err error) {
	push, digests := resource.As[*esv1.PushSecret](object), map[*corev1.Secret]string{}
	for _, source := range sources {
		digests[source] = cluster.Digest([]any{source.Data, source.Type, source.Labels, source.Annotations})
	}
	for _, data := range push.GetSpec().GetData() {
		source, content, err := supplierOf(data, sources)
		if err != nil {
			return nil, err
		}
		remote := data.GetMatch().GetRemoteRef()
		at := place{
			Key:      expandKey(remote.GetRemoteKey(), stores.ClusterOf(push), push.GetMetadata().GetNamespace()),
			Property: remote.GetProperty(), Namespace: data.GetMetadata().GetFields()["spec"].GetStructValue().GetFields()["remoteNamespace"].GetStringValue(),
		}
		keeps := push.GetSpec().GetUpdatePolicy() == policyIfNotExists
		if !keeps {
			values = slices.DeleteFunc(values, func(earlier value) bool { return earlier.place == at })
		}
		values = append(values, value{place: at, data: data, source: digests[source], entry: provider.Entry{
			Owner: push.GetStatus().GetOwner(), RemoteKey: at.Key, Property: at.Property, SecretKey: data.GetMatch().GetSecretKey(),
			Data: content, Type: string(source.Type), Labels: source.Labels, Annotations: source.Annotations,
			Metadata: metadataOf(data), IfNotExists: keeps,
		}})
	}
	return values, nil
}

// supplierOf returns the last source that has an entry's key, and its data after conversion. If none has, each store says so for that entry alone.
func supplierOf(data *esv1.PushSecretData, sources []*corev1.Secret) (source *corev1.Secret, content map[string][]byte, err error) {
	for _, source = range slices.Backward(sources) {
		if content = source.Data; data.GetConversionStrategy() == conversionReverseUnicode {
			if content, err = reverseUnicode(content); err != nil {
				return nil, nil, err
			}
		}
		key := data.GetMatch().GetSecretKey()
		if _, found := content[key]; found || key == "" {
			break
		}
	}
	return source, content, nil
}

func metadataOf(data *esv1.PushSecretData) []byte {
	if len(data.GetMetadata().GetFields()) == 0 {
		return nil
	}
	text, _ := data.GetMetadata().MarshalJSON() // only a number such as NaN fails, and no field is a number
	return text
}

// forget drops all that is kept for a PushSecret that has gone.
func (l *leader) forget(ctx context.Context, uid string) error {
	if j := l.job(uid); j != nil {
		j.adopt(plan{})
		j.unwatch()
		l.jobs.Delete(uid)
	}
	l.refreshes.cancel(uid)
	err := l.generations.Change(ctx, uid, func(*generated) *generated { return nil })
	for key := range l.ledgers.Under(uid + "/") {
		err = errors.Join(err, l.ledgers.Change(ctx, key, func(*ledger) *ledger { return nil }))
	}
	return err
}
