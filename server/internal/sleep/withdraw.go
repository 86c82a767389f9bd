package sleep

import (
	"context"
	"errors"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"

	clusterv1 "github.com/garret-io/garret/gen/garret/cluster/v1"
	"github.com/garret-io/garret/server/internal/cluster"
	"github.com/garret-io/garret/server/internal/resource"
	"github.com/garret-io/garret/server/internal/sleepmode"
)

// Withdraw implements [fleet.Resident]. It wakes every space.
func (f *Feature) Withdraw(ctx context.Context, session *cluster.Session) error {
	namespaces, err := cluster.Namespaces.List(ctx, session.Link, "", cluster.LabelSpace+"=true")
	var waking errgroup.Group
	waking.SetLimit(8)
	for _, namespace := range namespaces {
		if !cluster.SameMetadata(sleepmode.State{}.Stamp(namespace), namespace) {
			waking.Go(func() error { return f.release(ctx, session, namespace) })
		}
	}
	return errors.Join(err, waking.Wait())
}

func (f *Feature) release(ctx context.Context, session *cluster.Session, namespace *corev1.Namespace) error {
	become := func(phase sleepmode.Phase) error {
		_, err := f.restate(ctx, session, namespace.Name, func(*corev1.Namespace, sleepmode.State) sleepmode.State { return sleepmode.State{Phase: phase} })
		return err
	}
	if state := sleepmode.StateOf(namespace); state.Phase != sleepmode.Awake || state.Unrestored() {
		if err := become(sleepmode.Waking); err != nil {
			return err
		}
		if err := restore(ctx, session, namespace.Name); err != nil {
			return err
		}
	}
	return become(sleepmode.Awake)
}

// Traces implements [fleet.Resident].
func (f *Feature) Traces(name string) (objects, namespaces []string) {
	for space := range f.spaces.In(name) {
		if resource.As[*clusterv1.Space](space).GetStatus().GetSleepModeConfig().GetStatus().GetSleepingSince() != 0 {
			objects = append(objects, "namespace/"+space.Meta().GetName()+" (asleep)")
		}
	}
	return objects, nil
}

// Forget implements [fleet.Resident].
func (f *Feature) Forget(ctx context.Context, name string) error {
	err := f.watches.Change(ctx, name, func(*watch) *watch { return nil })
	for key := range f.usage.Under(name + "/") {
		err = errors.Join(err, f.usage.Change(ctx, key, func(*ledger) *ledger { return nil }))
	}
	return err
}
