package tasks

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	commonv1 "github.com/garret-io/garret/gen/garret/common/v1"
	v1 "github.com/garret-io/garret/gen/garret/management/v1"
	"github.com/garret-io/garret/server/internal/apierror"
	"github.com/garret-io/garret/server/internal/authz"
	"github.com/garret-io/garret/server/internal/cluster"
	"github.com/garret-io/garret/server/internal/resource"
	"github.com/garret-io/garret/server/internal/schema"
)

// halt is why a task was stopped from outside.
type halt struct{ reason, message string }

func (h *halt) Error() string { return h.message }

var (
	errCancelled   = &halt{reasonCancelled, "the task has been deleted"}
	errTooLong     = &halt{reasonTooLong, fmt.Sprintf("the task has run for %s, which is the limit", maxDuration)}
	errInterrupted = &halt{reasonInterrupted, fmt.Sprintf("the server stopped during the task more than %d times", maxResumes)}
)

// run is one attempt at a task, on the leader.
type run struct {
	*work

	object *resource.Object
	ctx    context.Context
	stop   context.CancelCauseFunc
}

// newRun returns nil for a task that has ended since it was picked.
func (f *Feature) newRun(term context.Context, uid string) *run {
	r := &run{object: f.current(uid)}
	task := resource.As[*v1.Task](r.object)
	if task == nil || Finished(task) {
		return nil
	}
	r.work = f.workOf(task)
	if r.ctx, r.stop = context.WithCancelCause(term); r.object.Deleting() {
		r.stop(errCancelled)
	}
	return r
}

// perform returns when the task has its final phase, or the term has ended.
func (r *run) perform(term context.Context) {
	defer r.stop(nil)
	r.log = r.openLog(term, r.uid, r.task.GetStatus().GetStarted())
	defer r.log.close()
	if r.note(term, func(status *v1.TaskStatus) { noteStart(status, r.engine.Clock.Now()) }) != nil {
		return
	}
	defer r.engine.Clock.AfterFunc(maxDuration, func() { r.stop(errTooLong) }).Stop()
	revoked := r.revocation()
	go r.supervise(revoked)
	err := r.takeSteps()
	if err != nil && term.Err() != nil {
		return
	}
	reason, message := reasonCompleted, ""
	if err != nil {
		r.stop(revoked()) // a refusal may have come first
		reason, message = reasonError, err.Error()
		if stopped, ok := errors.AsType[*halt](context.Cause(r.ctx)); ok {
			reason, message = stopped.reason, stopped.message
		}
		const maxMessage = 4 << 10
		message = apierror.Clip(message, maxMessage)
		_ = r.settle(term, r.uid) // or else the clean-up will
		r.log.conclude("Failed: " + message)
	} else {
		r.log.conclude("Done.")
	}
	if r.note(term, func(status *v1.TaskStatus) { noteEnd(status, r.engine.Clock.Now(), reason, message) }) == nil {
		r.trim(term, r.mandate.Author.UID)
	}
}

// note changes the status, and outlasts an outage of etcd.
func (r *run) note(ctx context.Context, edit func(*v1.TaskStatus)) error {
	return cluster.Poll(ctx, func(ctx context.Context) (bool, error) {
		return r.Tasks.Amend(ctx, r.object, func(object schema.Object) {
			if task, _ := object.(*v1.Task); !Finished(task) {
				edit(task.GetStatus())
			}
		}) == nil, nil
	})
}

func (r *run) takeSteps() error {
	status := r.task.GetStatus()
	if status.GetContainerState().GetRestartCount() >= maxResumes {
		return errInterrupted
	}
	if status.GetStarted() {
		r.say("Resuming after a restart of the server")
	}
	steps, err := r.plan()
	if err != nil {
		return err
	}
	if err := r.awaitCluster(r.ctx); err != nil {
		return err
	}
	begun := status.GetSteps()
	for _, step := range steps {
		at := slices.Index(begun, step.name)
		if at >= 0 && at < len(begun)-1 {
			continue
		}
		if err := r.note(r.ctx, func(status *v1.TaskStatus) {
			if !slices.Contains(status.GetSteps(), step.name) {
				status.Steps = append(status.Steps, step.name)
			}
		}); err != nil {
			return err
		}
		r.say("%s", step.name)
		if err := step.take(r.ctx, at >= 0); err != nil {
			return err
		}
	}
	return nil
}

// supervise stops a task that only waits, and so would meet no refusal.
func (r *run) supervise(revoked func() error) {
	ticker := time.NewTicker(250 * time.Millisecond)
	defer ticker.Stop()
	for {
		select {
		case <-r.ctx.Done():
			return
		case <-ticker.C:
			if err := revoked(); err != nil {
				r.stop(err)
			}
		}
	}
}

// revocation returns a check of the task's mandate, cluster and space.
func (r *run) revocation() func() error {
	place := placeOf(r.task.GetSpec())
	space := &commonv1.ObjectMeta{ClusterName: place.Cluster, Name: spaceOf(r.task.GetSpec())}
	sees := func(caller *authz.Caller) (exists, seen bool) {
		object := r.Spaces.Spaces.LookupIn(place.Cluster, "", space.GetName())
		return object != nil && !object.Deleting(), r.Directory.Decide(caller.Rights, authz.ActionOn(schema.VerbGet, r.Spaces.Spaces, space), object).Allowed()
	}
	var saw atomic.Bool // at any time, since the task may make the space
	check := func() error {
		caller, err := r.Authenticator.Honour(r.mandate)
		if err != nil {
			return &halt{reasonRevoked, err.Error()}
		}
		if !caller.Admitted(place.Cluster) {
			return &halt{reasonRevoked, fmt.Sprintf("%s no longer has access to cluster %q", caller.Rights, place.Cluster)}
		}
		if exists, seen := sees(caller); exists && seen {
			saw.Store(true)
		} else if exists && saw.Load() {
			return &halt{reasonRevoked, fmt.Sprintf("%s no longer has access to space %q", caller.Rights, space.GetName())}
		}
		return nil
	}
	_ = check() // its first step meets the same refusal
	return check
}
