package cluster

import "net/http"

// Bounded returns a link on the same connections, for a server that is not
// trusted. Its clients cut off each answer at a size, and a watch then resumes.
func (l *Link) Bounded(maxAnswer int64) (*Link, error) {
	bounded := &Link{Server: l.Server, Transport: bounding{l.Transport, maxAnswer}}
	return bounded, bounded.makeClients()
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
