package daemon

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net/http"

	"k8s.io/client-go/rest"
)

// Client speaks JSON over one connection of its own: HTTP/2 where there is TLS,
// and never compressed.
type Client struct {
	config    *rest.Config
	transport *http.Transport
}

// StatusError is an answer that is not a success.
type StatusError struct {
	Code int
	text string
}

func (e *StatusError) Error() string { return e.text }

// NewClient connects at the first request.
func NewClient(config *rest.Config) (*Client, error) {
	trust, err := rest.TLSConfigFor(config)
	if err != nil {
		return nil, err
	}
	return &Client{config, &http.Transport{TLSClientConfig: trust, ForceAttemptHTTP2: true, DisableCompression: true}}, nil
}

// Close hangs up.
func (c *Client) Close() { c.transport.CloseIdleConnections() }

// Open returns the body of a successful answer, and any other answer as an
// error. The body of a PATCH is a merge patch.
func (c *Client) Open(ctx context.Context, method, path string, body []byte) (io.ReadCloser, error) {
	request, err := http.NewRequestWithContext(ctx, method, c.config.Host+path, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	request.Header.Set("Accept", "application/json")
	if c.config.BearerToken != "" {
		request.Header.Set("Authorization", "Bearer "+c.config.BearerToken)
	}
	if method == http.MethodPatch {
		request.Header.Set("Content-Type", "application/merge-patch+json")
	} else if body != nil {
		request.Header.Set("Content-Type", "application/json")
	}
	answer, err := c.transport.RoundTrip(request)
	if err != nil {
		return nil, err
	}
	if answer.StatusCode >= http.StatusMultipleChoices {
		defer answer.Body.Close()
		refusal, _ := io.ReadAll(answer.Body)
		return nil, &StatusError{answer.StatusCode, fmt.Sprintf("%s %s: %s: %.1000s", method, path, answer.Status, refusal)}
	}
	if answer.TLS != nil && answer.ProtoMajor != 2 {
		defer answer.Body.Close()
		return nil, fmt.Errorf("%s %s: the server speaks %s, not HTTP/2", method, path, answer.Proto)
	}
	return answer.Body, nil
}

// Call sends one request on a new connection, and reads the whole answer.
func Call(ctx context.Context, config *rest.Config, method, path string, body []byte) ([]byte, error) {
	client, err := NewClient(config)
	if err != nil {
		return nil, err
	}
	defer client.Close()
	answer, err := client.Open(ctx, method, path, body)
	if err != nil {
		return nil, err
	}
	defer answer.Close()
	return io.ReadAll(answer)
}
