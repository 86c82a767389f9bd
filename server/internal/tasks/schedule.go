package tasks

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"time"

	v1 "github.com/garret-io/garret/gen/garret/management/v1"
	"github.com/garret-io/garret/server/internal/resource"
)

// schedule begins tasks as places come free, until the term ends.
func (f *Feature) schedule(term context.Context) {
	var runs sync.WaitGroup
	defer runs.Wait()
	f.changed.Follow(term, func() {
		busy := map[string]int{} // by creator
		for _, running := range f.running.Range {
			r, _ := running.(*run)
			busy[r.mandate.Author.UID]++
			if object := f.current(r.uid); object == nil || object.Deleting() {
				r.stop(errCancelled)
			}
		}
		for _, task := range turns(f.waiting(), busy) {
			if r := f.newRun(term, task.GetMetadata().GetUid()); r != nil {
				f.running.Store(r.uid, r)
				runs.Go(func() {
					r.perform(term)
					f.running.Delete(r.uid)
					f.leftover.Add(r.uid)
					f.changed.Raise()
				})
			}
		}
	})
}

// waiting returns the unfinished tasks that are not running, oldest first.
func (f *Feature) waiting() (tasks []*v1.Task) {
	for _, object := range slices.SortedFunc(f.Tasks.Find(unfinishedTerm), byAge) {
		if _, running := f.running.Load(object.Meta().GetUid()); !running {
			tasks = append(tasks, resource.As[*v1.Task](object))
		}
	}
	return tasks
}

func byAge(a, b *resource.Object) int {
	return cmp.Or(a.Meta().GetCreationTimestamp().AsTime().Compare(b.Meta().GetCreationTimestamp().AsTime()), cmp.Compare(a.Version, b.Version))
}

// turns picks the tasks to begin, given how many each creator has running. Whoever has the fewest comes first.
func turns(waiting []*v1.Task, busy map[string]int) (chosen []*v1.Task) {
	total := 0
	for _, count := range busy {
		total += count
	}
	for level := range maxRunningEach {
		limit := maxShared
		if level == 0 {
			limit = maxRunning
		}
		waiting = slices.DeleteFunc(waiting, func(task *v1.Task) bool {
			creator := task.GetStatus().GetCreatorUid()
			if busy[creator] != level || total >= limit {
				return false
			}
			busy[creator], total, chosen = level+1, total+1, append(chosen, task)
			return true
		})
	}
	return chosen
}

// expire deletes the tasks that ended long ago.
func (f *Feature) expire(ctx context.Context) {
	rounds := f.engine.Clock.NewTicker(time.Hour)
	defer rounds.Stop()
	for {
		oldest := f.engine.Clock.Now().Add(-retention)
		for object := range f.Tasks.All() {
			if task := resource.As[*v1.Task](object); Finished(task) && finishedAt(task).Before(oldest) {
				f.discard(ctx, object)
			}
		}
		select {
		case <-rounds.C():
		case <-ctx.Done():
			return
		}
	}
}

// trim deletes the oldest of a creator's finished tasks, beyond the limit.
func (f *Feature) trim(ctx context.Context, creator string) {
	finished := slices.DeleteFunc(slices.SortedFunc(f.Tasks.Find(creatorTerm(creator)), byAge), func(object *resource.Object) bool {
		return !Finished(resource.As[*v1.Task](object))
	})
	for _, object := range finished[:max(len(finished)-maxFinishedEach, 0)] {
		f.discard(ctx, object)
	}
}

// discard heeds no finalizer, which would lift the limits, and leaves a failure to the next round.
func (f *Feature) discard(ctx context.Context, object *resource.Object) {
	if err := f.Tasks.Drop(ctx, object); err != nil && ctx.Err() == nil {
		f.Logger.Warn("an old task could not be deleted", "task", object.Meta().GetName(), "error", err)
	}
}
