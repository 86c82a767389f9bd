package cluster

import (
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"strconv"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/streaming/pkg/httpstream"
	"k8s.io/streaming/pkg/httpstream/spdy"
)

// DialPod connects to a port of a pod, as `kubectl port-forward` does. The connection ends with the session at the latest.
func (s *Session) DialPod(ctx context.Context, namespace, pod string, port int32) (net.Conn, error) {
	address := s.Server.JoinPath("api", "v1", "namespaces", namespace, "pods", pod, "portforward")
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, address.String(), nil)
	if err != nil {
		return nil, err
	}
	request.Header.Set(httpstream.HeaderConnection, httpstream.HeaderUpgrade)
	request.Header.Set(httpstream.HeaderUpgrade, spdy.HeaderSpdy31)
	request.Header.Set(httpstream.HeaderProtocolVersion, "portforward.k8s.io")
	response, err := s.Upgrades.RoundTrip(request) // the body is the connection
	if err != nil {
		return nil, s.Explain(err)
	}
	upgraded, ok := response.Body.(io.ReadWriteCloser)
	if !ok || response.StatusCode != http.StatusSwitchingProtocols {
		_ = response.Body.Close()
		return nil, fmt.Errorf("the cluster answers a port-forward to pod %q with the status %d", pod, response.StatusCode)
	}
	hangUp := func() { _ = upgraded.Close() }
	defer context.AfterFunc(ctx, hangUp)()
	data, err := openPort(tunnel{upgraded, upgraded}, port)
	if err != nil {
		hangUp()
		return nil, fmt.Errorf("forwarding a port of pod %q: %w", pod, err)
	}
	detach := context.AfterFunc(s.ctx, hangUp)
	return tunnel{data, closerFunc(func() error {
		detach()
		_ = data.Reset() // ends a read that is under way
		return upgraded.Close()
	})}, nil
}

// openPort opens the pair of streams that a kubelet waits for, and returns the one for data.
func openPort(conn net.Conn, port int32) (httpstream.Stream, error) {
	const pingPeriod = 30 * time.Second
	streams, err := spdy.NewClientConnectionWithPings(conn, pingPeriod)
	if err != nil {
		return nil, err
	}
	header := http.Header{}
	header.Set(corev1.PortHeader, strconv.Itoa(int(port)))
	header.Set(corev1.PortForwardRequestIDHeader, "0")
	header.Set(corev1.StreamType, corev1.StreamTypeError)
	failures, err := streams.CreateStream(header.Clone())
	if err != nil {
		return nil, err
	}
	go func() {
		if size, _ := failures.Read(make([]byte, 1)); size > 0 {
			_ = conn.Close()
			_ = failures.Reset()
		}
	}()
	header.Set(corev1.StreamType, corev1.StreamTypeData)
	return streams.CreateStream(header)
}

type closerFunc func() error

func (f closerFunc) Close() error { return f() }

// tunnel is a stream as a [net.Conn]. It has no deadlines: HTTP's client closes a connection to give up on it.
type tunnel struct {
	io.ReadWriter
	io.Closer
}

func (tunnel) LocalAddr() net.Addr              { return &net.TCPAddr{} }
func (tunnel) RemoteAddr() net.Addr             { return &net.TCPAddr{} }
func (tunnel) SetDeadline(time.Time) error      { return nil }
func (tunnel) SetReadDeadline(time.Time) error  { return nil }
func (tunnel) SetWriteDeadline(time.Time) error { return nil }
