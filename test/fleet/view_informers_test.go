package fleet_test

import (
	"io"
	"math/rand/v2"
	"net/http"
	"slices"
	"strconv"
	"sync"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/dynamic/dynamicinformer"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/metadata/metadatainformer"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/cache"

	"github.com/garret-io/garret/test/internal/fleettest"
	"github.com/garret-io/garret/test/internal/garrettest"
)

// viewWire counts an informer's requests, and can cut its watch.
type viewWire struct {
	next http.RoundTripper

	mu             sync.Mutex
	reads, watches int // a read is a list, or a watch that begins with one
	watching       io.Closer
}

func (w *viewWire) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := w.next.RoundTrip(request)
	w.mu.Lock()
	defer w.mu.Unlock()
	query := request.URL.Query()
	if !query.Has("watch") || query.Has("sendInitialEvents") {
		w.reads++
	}
	if err == nil && query.Has("watch") {
		w.watches++
		w.watching, response.Body = response.Body, endsQuietly{response.Body}
	}
	return response, err
}

func (w *viewWire) counts() (reads, watches int) {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.reads, w.watches
}

func (w *viewWire) cut() {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.watching.Close()
}

// endsQuietly makes an informer resume after a cut, where an error would make it list.
type endsQuietly struct{ io.ReadCloser }

func (e endsQuietly) Read(data []byte) (int, error) {
	n, err := e.ReadCloser.Read(data)
	if err != nil {
		err = io.EOF
	}
	return n, err
}

type listThenWatch struct{}

func (listThenWatch) IsWatchListSemanticsUnSupported() bool { return true }

type viewInformer struct {
	cache.SharedIndexInformer
	*viewWire
}

// informers runs one of each sort on the scene's ConfigMaps.
func (s *viewScene) informers() map[string]viewInformer {
	selecting := func(options *metav1.ListOptions) { options.LabelSelector = "scene=" + s.name }
	resource := corev1.SchemeGroupVersion.WithResource("configmaps")
	protobuf := func(config *rest.Config) *cache.ListWatch {
		config.APIPath, config.GroupVersion, config.NegotiatedSerializer = "/api", &corev1.SchemeGroupVersion, scheme.Codecs.WithoutConversion()
		config.ContentType = runtime.ContentTypeProtobuf
		client, err := rest.RESTClientFor(config)
		if err != nil {
			s.t.Fatal(err)
		}
		return cache.NewFilteredListWatchFromClient(client, resource.Resource, "", selecting)
	}
	all := map[string]viewInformer{}
	for sort, newInformer := range map[string]func(*rest.Config) cache.SharedIndexInformer{
		"dynamic": func(config *rest.Config) cache.SharedIndexInformer {
			return dynamicinformer.NewFilteredDynamicInformer(dynamic.NewForConfigOrDie(config), resource, "", 0, nil, selecting).Informer()
		},
		"metadata": func(config *rest.Config) cache.SharedIndexInformer {
			return metadatainformer.NewFilteredMetadataInformer(metadata.NewForConfigOrDie(config), resource, "", 0, nil, selecting).Informer()
		},
		"protobuf": func(config *rest.Config) cache.SharedIndexInformer {
			return cache.NewSharedIndexInformer(protobuf(config), &corev1.ConfigMap{}, 0, nil)
		},
		"list-then-watch": func(config *rest.Config) cache.SharedIndexInformer {
			return cache.NewSharedIndexInformer(cache.ToListWatcherWithWatchListSemantics(protobuf(config), listThenWatch{}), &corev1.ConfigMap{}, 0, nil)
		},
	} {
		config, wire := s.tenant.RESTConfig(), &viewWire{}
		config.Wrap(func(next http.RoundTripper) http.RoundTripper {
			wire.next = next
			return wire
		})
		all[sort] = viewInformer{newInformer(config), wire}
		go all[sort].RunWithContext(s.t.Context())
	}
	return all
}

// converge waits until the informers hold what the cluster has in the tenant's namespaces.
func (s *viewScene) converge(informers map[string]viewInformer) {
	s.t.Helper()
	var want []string
	for _, item := range s.cluster.Direct.Get(s.t, s.configMaps()).Object(s.t).Objects("items") {
		if namespace := item.Text("metadata.namespace"); namespace == s.a || namespace == s.b || namespace == s.spare && s.share != "" {
			want = append(want, item.Version())
		}
	}
	slices.Sort(want)
	for sort, informer := range informers {
		garrettest.Eventually(s.t, "the "+sort+" informer agrees with the cluster", func() bool {
			var got []string
			for _, item := range informer.GetStore().List() {
				if held, err := meta.Accessor(item); err == nil {
					got = append(got, held.GetResourceVersion())
				}
			}
			slices.Sort(got)
			return informer.HasSynced() && slices.Equal(got, want)
		})
	}
}

func TestViewsInformersResumeAndConverge(t *testing.T) {
	t.Parallel()
	s := newViewScene(t, "view-informers")
	s.put(s.a, "x", "")
	informers := s.informers()
	s.converge(informers)
	s.put(s.b, "x", "") // an informer distrusts a short watch that had no event
	s.converge(informers)
	for _, informer := range informers {
		informer.cut()
	}
	s.put(s.hidden, "x", "")
	s.put(s.b, "y", "")
	s.converge(informers)
	for sort, informer := range informers {
		garrettest.Eventually(t, "the "+sort+" informer watches again", func() bool {
			_, watches := informer.counts()
			return watches > 1
		})
		if reads, _ := informer.counts(); reads != 1 {
			t.Errorf("the %s informer read everything %d times", sort, reads)
		}
	}

	random := rand.New(rand.NewPCG(1, 0))
	for round := range 4 {
		for step := range 25 {
			namespace, name := []string{s.a, s.b, s.spare, s.hidden}[random.IntN(4)], "m"+strconv.Itoa(random.IntN(3))
			switch choice := random.IntN(10); {
			case round == 2 && step == 20: // only once, since informers back off after a 410
				for _, informer := range informers {
					informer.cut()
				}
			case choice < 2:
				s.toggleShare()
			case choice < 5:
				s.cluster.Direct.Delete(t, fleettest.Namespaces+"/"+namespace+"/configmaps/"+name) // if it is there
			default:
				s.put(namespace, name, step)
			}
		}
		s.converge(informers)
	}
}
