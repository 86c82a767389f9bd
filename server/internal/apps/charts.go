package apps

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"google.golang.org/protobuf/proto"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	commonv1 "github.com/garret-io/garret/gen/garret/common/v1"
	v1 "github.com/garret-io/garret/gen/garret/management/v1"
	"github.com/garret-io/garret/server/internal/rpc"
)

const (
	indexLifetime = 10 * time.Minute
	indexRetry    = 30 * time.Second
	indexTimeout  = time.Minute
	// How long a request waits for an index before it answers that the server is busy.
	getPatience, refreshPatience = 2 * time.Second, 20 * time.Second

	// maxReplyBytes leaves room below what a gRPC client accepts by default.
	maxReplyBytes = 3 << 20
)

// indexes holds what this replica has read of the configured repositories. It reads only when it is asked.
type indexes struct {
	mu  sync.Mutex
	all []*index
}

type index struct {
	repository *v1.HelmChartRepository // with its credentials

	charts  []*v1.HelmChart // from the last success
	failure error
	due     time.Time
	reading chan struct{} // closed when the reading ends; nil between readings
	again   bool          // a refresh was asked for after the reading had begun
}

func (f *Feature) getCharts(ctx context.Context, request *commonv1.GetRequest) (*v1.ClusterCharts, error) {
	return f.charts(ctx, request.GetName(), false, getPatience)
}

func (f *Feature) refreshCharts(ctx context.Context, request *v1.RefreshClusterChartsRequest) (*v1.ClusterCharts, error) {
	return f.charts(ctx, request.GetName(), len(request.GetDryRun()) == 0, refreshPatience)
}

func (f *Feature) charts(ctx context.Context, cluster string, refresh bool, patience time.Duration) (*v1.ClusterCharts, error) {
	if clusters := f.Directory.Clusters; clusters.Lookup("", cluster) == nil {
		return nil, apierrors.NewNotFound(clusters.GroupResource(), cluster)
	}
	waiting, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	for _, reading := range f.updateIndexes(refresh) {
		select {
		case <-reading:
		case <-waiting.Done():
		}
	}
	reply := f.indexes.catalogue(rpc.CallOf(ctx).Warn)
	reply.Metadata = &commonv1.ObjectMeta{Name: cluster}
	return reply, nil
}

// updateIndexes follows the Config, starts to read what is due, and returns the readings under way.
func (f *Feature) updateIndexes(refresh bool) (readings []chan struct{}) {
	f.indexes.mu.Lock()
	defer f.indexes.mu.Unlock()
	known := f.indexes.all
	f.indexes.all = nil
	for _, repository := range f.Repositories() {
		entry := &index{repository: repository}
		if i := slices.IndexFunc(known, func(old *index) bool { return proto.Equal(old.repository, repository) }); i >= 0 {
			entry = known[i]
		}
		f.indexes.all = append(f.indexes.all, entry)
		switch {
		case entry.reading != nil:
			entry.again = entry.again || refresh
		case refresh || !f.engine.Clock.Now().Before(entry.due):
			entry.reading = make(chan struct{})
			go f.read(entry)
		default:
			continue
		}
		readings = append(readings, entry.reading)
	}
	return readings
}

// read outlives the request that began it, so that a slow index is there for the next.
func (f *Feature) read(entry *index) {
	for again := true; again; {
		ctx, cancel := context.WithTimeout(context.Background(), indexTimeout)
		charts, err := f.fetchIndex(ctx, entry.repository)
		cancel()

		f.indexes.mu.Lock()
		entry.failure, entry.due = err, f.engine.Clock.Now().Add(indexRetry)
		if err == nil {
			entry.charts, entry.due = charts, f.engine.Clock.Now().Add(indexLifetime)
		}
		if again, entry.again = entry.again, false; !again {
			close(entry.reading)
			entry.reading = nil
		}
		f.indexes.mu.Unlock()
	}
}

func (i *indexes) catalogue(warn func(string)) *v1.ClusterCharts {
	i.mu.Lock()
	defer i.mu.Unlock()
	reply, size := &v1.ClusterCharts{}, 0
	for _, entry := range i.all {
		reply.Busy = reply.GetBusy() || entry.reading != nil
		if entry.failure != nil {
			warn(fmt.Sprintf("the index of repository %q cannot be read: %v", entry.repository.GetName(), entry.failure))
		}
		for _, chart := range entry.charts {
			if size += proto.Size(chart); size > maxReplyBytes {
				warn(fmt.Sprintf("charts of repository %q are left out, since the answer would pass %d MiB", entry.repository.GetName(), maxReplyBytes>>20))
				break
			}
			reply.Charts = append(reply.Charts, chart)
		}
	}
	return reply
}
