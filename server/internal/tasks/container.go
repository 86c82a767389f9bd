package tasks

import (
	"context"
	"encoding/json"
	"io"
	"net/http"
	"net/url"
	"slices"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"

	v1 "github.com/garret-io/garret/gen/garret/management/v1"
	"github.com/garret-io/garret/server/internal/errand"
	"github.com/garret-io/garret/server/internal/kubejson"
	"github.com/garret-io/garret/server/internal/validate"
)

// containerLog is the log of a container that an installation starts.
type containerLog struct {
	*work

	pods      string // the collection's path
	selector  labels.Selector
	container string
}

// showContainer copies a container's log to the task's while an installation lasts.
func (w *work) showContainer(ctx context.Context, place errand.Place, namespace string, wanted *v1.StreamContainer, install func() error) error {
	c := containerLog{w, place.Path() + "/api/v1/namespaces/" + namespace + "/pods", validate.Selector(wanted.GetSelector()), wanted.GetContainer()}
	earlier := c.newest(ctx)
	copying, stop := context.WithCancel(ctx)
	installed := make(chan struct{})
	var running sync.WaitGroup
	running.Go(func() { c.follow(copying, earlier, installed) })
	err := install()
	close(installed)
	const lastLines = 2 * time.Second // for a container that goes on running
	defer time.AfterFunc(lastLines, stop).Stop()
	running.Wait()
	stop()
	return err
}

// follow looks once more after the installation has ended, since a short job may have come and gone.
func (c containerLog) follow(ctx context.Context, shown *corev1.Pod, installed <-chan struct{}) {
	for last := false; !last; {
		select {
		case <-installed:
			last = true
		case <-time.After(500 * time.Millisecond):
		}
		pod := c.newest(ctx)
		if pod == nil || shown != nil && pod.UID == shown.UID {
			continue
		}
		query := url.Values{"follow": {"true"}, "container": {c.container}}
		log, err := c.client.Open(ctx, http.MethodGet, c.pods+"/"+url.PathEscape(pod.Name)+"/log?"+query.Encode(), "", nil)
		if err != nil { // it has not started yet
			continue
		}
		shown = pod
		_, _ = io.Copy(c.log, log) // the installation's outcome is what counts
		_ = log.Close()
	}
}

// newest returns nil if there is no pod to be had.
func (c containerLog) newest(ctx context.Context) *corev1.Pod {
	answer, err := c.client.Open(ctx, http.MethodGet, c.pods+"?labelSelector="+url.QueryEscape(c.selector.String()), "", nil)
	if err != nil {
		return nil
	}
	defer answer.Close()
	var pods corev1.PodList
	if json.NewDecoder(io.LimitReader(answer, kubejson.MaxBytes)).Decode(&pods) != nil || len(pods.Items) == 0 {
		return nil
	}
	return new(slices.MaxFunc(pods.Items, func(a, b corev1.Pod) int { return a.CreationTimestamp.Compare(b.CreationTimestamp.Time) }))
}
