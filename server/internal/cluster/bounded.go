package cluster

import (
	"net/http"

	"k8s.io/client-go/dynamic"
)

// Bounded returns a link on the same connections, for a server that is not
// trusted. Its clients cut off each answer at a size, and a watch then resumes.
func (l *Link) Bounded(maxAnswer int64) *Link {
	client, requests := *l.rest.Client, *l.rest
	client.Transport = bounding{l.Transport, maxAnswer}
	requests.Client = &client
	return &Link{Server: l.Server, Transport: client.Transport, rest: &requests, dynamic: dynamic.New(&requests)}
}

type bounding struct {
	next  http.RoundTripper
	limit int64
}

func (b bounding) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := b.next.RoundTrip(request)
	if err == nil {
		response.Body = http.MaxBytesReader(nil, response.Body, b.limit)
	}
	return response, err
}
