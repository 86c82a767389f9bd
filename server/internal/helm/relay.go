package helm

import (
	"crypto/tls"
	"errors"
	"log/slog"
	"net"
	"net/http"
	"net/http/httputil"
	"net/url"
	"path"
	"strings"
	"time"

	"k8s.io/client-go/rest"

	commonv1 "github.com/garret-io/garret/gen/garret/common/v1"
	"github.com/garret-io/garret/server/internal/outbound"
)

const (
	// relayHost is the cluster's address to a child.
	relayHost = "cluster"
	// downloadHeader holds the URL of a request that is not for the cluster.
	downloadHeader = "Garret-Download"
	// failureHeader says why the parent got no answer.
	failureHeader = "Garret-Failure"
)

// relay is the parent's side of a child's requests.
type relay struct {
	httputil.ReverseProxy
	clusterURL *url.URL
	cluster    http.RoundTripper
	downloads  *http.Transport
}

// newRelay returns a relay to the cluster and to the chart's repository. Either may be nil.
func (r *Runner) newRelay(kube *rest.Config, chart *commonv1.Chart, trusted bool) (*relay, error) {
	l := &relay{downloads: &http.Transport{
		DialContext:           outbound.Dialer(r.allowed).DialContext,
		TLSClientConfig:       &tls.Config{InsecureSkipVerify: chart.GetInsecureSkipTlsVerify()}, //nolint:gosec // the chart's author asks for it
		TLSHandshakeTimeout:   10 * time.Second,
		ResponseHeaderTimeout: 30 * time.Second,
		DisableCompression:    true, // some servers call a chart's own gzip an encoding
	}}
	if trusted {
		l.downloads.DialContext = (&net.Dialer{Timeout: 10 * time.Second}).DialContext
		l.downloads.Proxy = http.ProxyFromEnvironment
	}
	l.ReverseProxy = httputil.ReverseProxy{
		Rewrite:   func(*httputil.ProxyRequest) {},
		Transport: l,
		ErrorLog:  slog.NewLogLogger(slog.DiscardHandler, slog.LevelDebug),
		ErrorHandler: func(w http.ResponseWriter, _ *http.Request, err error) {
			w.Header().Set(failureHeader, url.QueryEscape(err.Error()))
			w.WriteHeader(http.StatusBadGateway)
		},
	}
	if kube == nil {
		return l, nil
	}
	var err error
	if l.clusterURL, _, err = rest.DefaultServerUrlFor(kube); err != nil {
		return nil, err
	}
	l.cluster, err = rest.TransportFor(kube)
	return l, err
}

func (l *relay) close() { l.downloads.CloseIdleConnections() }

func (l *relay) RoundTrip(r *http.Request) (*http.Response, error) {
	r = r.Clone(r.Context())
	r.Host, r.RequestURI, r.RemoteAddr = "", "", ""
	if address := r.Header.Get(downloadHeader); address != "" {
		r.Header.Del(downloadHeader)
		var err error
		if r.URL, err = url.Parse(address); err != nil {
			return nil, err
		}
		return l.downloads.RoundTrip(r)
	}
	if l.cluster == nil {
		return nil, errors.New("this job has no cluster")
	}
	target := *l.clusterURL
	target.Path, target.RawPath = strings.TrimSuffix(target.Path, "/")+path.Clean("/"+r.URL.Path), ""
	target.RawQuery = r.URL.RawQuery
	r.URL = &target
	return l.cluster.RoundTrip(r)
}

// relayed is the child's side.
type relayed struct {
	parent   http.RoundTripper
	download bool
}

func (t relayed) RoundTrip(r *http.Request) (*http.Response, error) {
	sent := r
	if t.download {
		sent = r.Clone(r.Context())
		sent.Header.Set(downloadHeader, r.URL.String())
		sent.Host, sent.URL = "", &url.URL{Scheme: "http", Host: relayHost, Path: "/"}
	}
	response, err := t.parent.RoundTrip(sent)
	if err != nil {
		return nil, err
	}
	if failure, _ := url.QueryUnescape(response.Header.Get(failureHeader)); failure != "" {
		return nil, errors.Join(errors.New(failure), response.Body.Close())
	}
	response.Request = r
	return response, nil
}
