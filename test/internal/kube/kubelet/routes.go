package kubelet

import (
	"net/http"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/cri-streaming/pkg/streaming/portforward"
	"k8s.io/cri-streaming/pkg/streaming/remotecommand"

	"github.com/garret-io/garret/test/internal/garrettest"
)

// idleTimeout is a real kubelet's default.
const idleTimeout = 4 * time.Hour

func (k *Kubelet) routes() http.Handler {
	mux := http.NewServeMux()
	for pattern, serve := range map[string]func(*container, http.ResponseWriter, *http.Request) error{
		"/containerLogs/{namespace}/{pod}/{container}": serveLogs,
		"/exec/{namespace}/{pod}/{container}":          serveExec,
		"/attach/{namespace}/{pod}/{container}":        serveAttach,
		"/portForward/{namespace}/{pod}":               servePortForward,
	} {
		mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
			c := k.container(types.NamespacedName{Namespace: r.PathValue("namespace"), Name: r.PathValue("pod")})
			if c == nil {
				http.NotFound(w, r)
			} else if err := serve(c, w, r); err != nil {
				http.Error(w, err.Error(), http.StatusBadRequest)
			}
		})
	}
	return mux
}

// serveLogs heeds no option but follow.
func serveLogs(c *container, w http.ResponseWriter, r *http.Request) error {
	if r.FormValue("follow") == "true" {
		c.output.follow(r.Context(), 0, flushing{w})
	} else {
		text, _, _ := c.output.from(0)
		_, _ = w.Write(text) // fails if the reader has left
	}
	return nil
}

type flushing struct{ http.ResponseWriter }

func (f flushing) Write(text []byte) (int, error) {
	n, err := f.ResponseWriter.Write(text)
	if err == nil {
		err = http.NewResponseController(f.ResponseWriter).Flush()
	}
	return n, err
}

func serveExec(c *container, w http.ResponseWriter, r *http.Request) error {
	options, err := remotecommand.NewOptions(r)
	if err == nil {
		remotecommand.ServeExec(w, r, c, c.pod.Name, string(c.pod.UID), r.PathValue("container"), r.URL.Query()["command"],
			options, idleTimeout, garrettest.Patience, remotecommand.SupportedStreamingProtocols)
	}
	return err
}

func serveAttach(c *container, w http.ResponseWriter, r *http.Request) error {
	options, err := remotecommand.NewOptions(r)
	if err == nil {
		remotecommand.ServeAttach(w, r, c, c.pod.Name, string(c.pod.UID), r.PathValue("container"),
			options, idleTimeout, garrettest.Patience, remotecommand.SupportedStreamingProtocols)
	}
	return err
}

func servePortForward(c *container, w http.ResponseWriter, r *http.Request) error {
	options, err := portforward.NewV4Options(r)
	if err == nil {
		portforward.ServePortForward(w, r, c, c.pod.Name, string(c.pod.UID),
			options, idleTimeout, garrettest.Patience, portforward.SupportedProtocols)
	}
	return err
}
