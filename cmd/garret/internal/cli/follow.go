package cli

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/garret-io/garret/cmd/garret/internal/display"
	"github.com/garret-io/garret/cmd/garret/internal/remote"
	commonv1 "github.com/garret-io/garret/gen/garret/common/v1"
	managementv1 "github.com/garret-io/garret/gen/garret/management/v1"
)

const resumePause = 500 * time.Millisecond

// job is long work that a command has a task do.
type job struct {
	prefix, title string // of the task's name, and for people
	target        *managementv1.TaskTarget
	work          *managementv1.TaskDefinition
	// afterFailure is the hint for a task that fails.
	afterFailure string
}

// perform shows a job's log as progress, and returns nil only once its task has succeeded.
func (in *invocation) perform(ctx context.Context, client *remote.Client, j job) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	// Ctrl-C waits for this answer, or nobody could say whether there is a task.
	task, err := managementv1.NewTaskServiceClient(client).CreateTask(context.WithoutCancel(ctx), &managementv1.CreateTaskRequest{Task: &managementv1.Task{
		Metadata: &commonv1.ObjectMeta{GenerateName: j.prefix + "-"},
		Spec:     &managementv1.TaskSpec{DisplayName: j.title, Target: j.target, Task: j.work},
	}})
	if status.Code(err) == codes.DeadlineExceeded {
		return display.WithHint(err, "The task may have been made all the same. To see, run: garret task list")
	} else if err != nil {
		return err
	}
	in.notef("Following the task %s.", task.GetMetadata().GetName())
	return in.taskLog(client, task.GetMetadata().GetName(), in.ErrOrStderr()).follow(ctx, j.afterFailure)
}

// taskLog prints each line of a log once, however often the stream is opened.
type taskLog struct {
	in      *invocation
	client  *remote.Client
	request *managementv1.GetTaskLogRequest
	out     io.Writer
	printed int // lines
}

func (in *invocation) taskLog(client *remote.Client, task string, out io.Writer) *taskLog {
	return &taskLog{in: in, client: client, request: &managementv1.GetTaskLogRequest{Name: task}, out: out}
}

var errSilent = errors.New("the server has sent nothing for longer than --timeout")

// print reads one stream. It gives up on a silent one, whose connection may be dead.
func (l *taskLog) print(ctx context.Context) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	silence := time.AfterFunc(l.in.timeout, func() { cancel(errSilent) })
	defer silence.Stop()
	stream, err := managementv1.NewTaskServiceClient(l.client).GetTaskLog(ctx, l.request)
	for seen := 0; err == nil; {
		part, failure := stream.Recv()
		silence.Stop() // a pager may hold up the printing
		for line := range bytes.Lines(part.GetData()) {
			if seen++; seen > l.printed {
				display.Notef(l.out, "%s", bytes.TrimSuffix(line, []byte("\n")))
				l.printed++
			}
		}
		silence.Reset(l.in.timeout)
		err = failure
	}
	switch {
	case errors.Is(err, io.EOF):
		return nil
	case ctx.Err() != nil:
		return context.Cause(ctx)
	}
	return err
}

// follow takes the outcome from the task itself, never from the end of its log.
func (l *taskLog) follow(ctx context.Context, afterFailure string) error {
	name := l.request.GetName()
	ways := fmt.Sprintf("Follow it with `garret task logs %[1]s --follow`, or stop it with `garret task cancel %[1]s`.", name)
	switch task, err := l.awaitEnd(ctx); {
	case task.GetStatus().GetPodPhase() == phaseSucceeded:
		return nil
	case task != nil:
		return display.WithHint(fmt.Errorf("the task %s has failed", name), afterFailure)
	case ctx.Err() != nil:
		return display.WithHint(fmt.Errorf("interrupted, but the task %s goes on", name), ways)
	case status.Code(err) == codes.NotFound:
		return display.WithHint(fmt.Errorf("the task %s has been cancelled", name), afterFailure)
	default:
		return display.WithHint(fmt.Errorf("lost sight of the task %s, which may still be running: %w", name, err), ways)
	}
}

// awaitEnd resumes a broken stream, until that has failed for as long as the timeout.
func (l *taskLog) awaitEnd(ctx context.Context) (*managementv1.Task, error) {
	l.request.Follow = true
	var brokenSince time.Time
	for {
		before := l.printed
		err := l.print(ctx)
		if err == nil || errors.Is(err, errSilent) {
			whole := err == nil
			var task *managementv1.Task
			if task, err = getTask(ctx, l.client, l.request.GetName()); whole && hasEnded(task) {
				return task, nil
			}
		}
		if err == nil || l.printed > before {
			brokenSince = time.Time{}
		}
		switch {
		case err == nil:
		case ctx.Err() != nil || !mayPass(err):
			return nil, err
		case brokenSince.IsZero():
			brokenSince = time.Now()
			l.in.notef("Warning: the log has broken off; trying to resume it for %s.", l.in.timeout)
		case time.Since(brokenSince) > l.in.timeout:
			return nil, err
		}
		select {
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		case <-time.After(resumePause):
			l.client.ResetConnectBackoff()
		}
	}
}

// mayPass tells what a restart or a proxy does to a stream from a refusal.
func mayPass(err error) bool {
	code := status.Code(err)
	return code == codes.Unavailable || code == codes.DeadlineExceeded || code == codes.Canceled || code == codes.Internal || code == codes.ResourceExhausted
}
