package garrettest

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"io"
	"maps"
	"net/http"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"
)

// Management is the path that relative paths, such as "teams/ops", start from.
const Management = "/apis/management.loft.sh/v1/"

// Client calls a server with one token. It is safe for concurrent use.
type Client struct {
	endpoint  *Endpoint
	transport *http.Transport
	token     string
	header    http.Header
	prefix    string // of a cluster's API
}

// In returns a client whose paths, kubeconfig and kubectl lead through the proxy into a cluster.
func (c *Client) In(cluster string) *Client {
	with := *c
	with.prefix = "/kubernetes/cluster/" + cluster
	return &with
}

// InVirtual is [Client.In] for a virtual cluster.
func (c *Client) InVirtual(cluster, space, name string) *Client {
	with := *c
	with.prefix = "/kubernetes/virtualcluster/" + cluster + "/" + space + "/" + name
	return &with
}

// WithTransport returns a client with connections of its own, made by an edited
// copy of [Endpoint.Transport].
func (c *Client) WithTransport(t testing.TB, edit func(*http.Transport)) *Client {
	with := *c
	with.transport = c.endpoint.newTransport()
	edit(with.transport)
	t.Cleanup(with.transport.CloseIdleConnections)
	return &with
}

// HTTP1 is an edit for [Client.WithTransport].
func HTTP1(transport *http.Transport) { transport.ForceAttemptHTTP2 = false }

// WithHeader returns a client whose REST requests also carry a header.
func (c *Client) WithHeader(name, value string) *Client {
	with := *c
	with.header = http.Header{}
	maps.Copy(with.header, c.header)
	with.header.Set(name, value)
	return &with
}

// RESTConfig configures client-go as a kubeconfig from Garret would, but without a rate limit.
func (c *Client) RESTConfig() *rest.Config {
	return &rest.Config{
		Host:            c.endpoint.URL + cmp.Or(c.prefix, "/kubernetes/management"),
		BearerToken:     c.token,
		TLSClientConfig: rest.TLSClientConfig{CAData: c.endpoint.CA},
		QPS:             -1,
	}
}

// Get sends a GET.
func (c *Client) Get(t testing.TB, path string) *Response {
	t.Helper()
	return c.Do(t, http.MethodGet, path, nil)
}

// Post sends a POST.
func (c *Client) Post(t testing.TB, path string, body any) *Response {
	t.Helper()
	return c.Do(t, http.MethodPost, path, body)
}

// Put sends a PUT.
func (c *Client) Put(t testing.TB, path string, body any) *Response {
	t.Helper()
	return c.Do(t, http.MethodPut, path, body)
}

// Patch sends a PATCH of the given type.
func (c *Client) Patch(t testing.TB, path string, patchType types.PatchType, body any) *Response {
	t.Helper()
	return c.WithHeader("Content-Type", string(patchType)).Do(t, http.MethodPatch, path, body)
}

// Delete sends a DELETE without a body.
func (c *Client) Delete(t testing.TB, path string) *Response {
	t.Helper()
	return c.Do(t, http.MethodDelete, path, nil)
}

// Do is [Client.Try] for a test that cannot go on without an answer.
func (c *Client) Do(t testing.TB, method, path string, body any) *Response {
	t.Helper()
	response, err := c.Try(t.Context(), method, path, body)
	if err != nil {
		t.Fatal(err)
	}
	return response
}

// Try sends a request and reads the whole answer. An error means that there
// was none: a refusal is a Response.
func (c *Client) Try(ctx context.Context, method, path string, body any) (*Response, error) {
	ctx, cancel := context.WithTimeout(ctx, Patience)
	defer cancel()
	answer, err := c.Open(ctx, method, path, body)
	if err != nil {
		return nil, err
	}
	return readResponse(answer)
}

// Open sends a request and leaves the answer's body to the caller. A body that
// is a string, bytes or a reader goes as it is, and any other as JSON.
func (c *Client) Open(ctx context.Context, method, path string, body any) (*http.Response, error) {
	if !strings.HasPrefix(path, "/") {
		path = Management + path
	} else {
		path = c.prefix + path
	}
	reader, err := bodyReader(body)
	if err != nil {
		return nil, err
	}
	request, err := http.NewRequestWithContext(ctx, method, c.endpoint.URL+path, reader)
	if err != nil {
		return nil, err
	}
	if body != nil {
		request.Header.Set("Content-Type", "application/json")
	}
	if c.token != "" {
		request.Header.Set("Authorization", "Bearer "+c.token)
	}
	maps.Copy(request.Header, c.header)
	return c.transport.RoundTrip(request)
}

func bodyReader(body any) (io.Reader, error) {
	switch body := body.(type) {
	case nil:
		return http.NoBody, nil
	case string:
		return strings.NewReader(body), nil
	case []byte:
		return bytes.NewReader(body), nil
	case io.Reader:
		return body, nil
	}
	encoded, err := json.Marshal(body)
	return bytes.NewReader(encoded), err
}

// Response is a whole answer to a REST request.
type Response struct {
	Code   int
	Header http.Header
	Body   string

	request string
}

func readResponse(answer *http.Response) (*Response, error) {
	defer answer.Body.Close()
	body, err := io.ReadAll(answer.Body)
	if err != nil {
		return nil, err
	}
	return &Response{
		Code:    answer.StatusCode,
		Header:  answer.Header,
		Body:    string(body),
		request: answer.Request.Method + " " + answer.Request.URL.RequestURI(),
	}, nil
}

// Want ends the test unless the answer has the status code and holds every text.
func (r *Response) Want(t testing.TB, code int, texts ...string) *Response {
	t.Helper()
	if r.Code != code {
		t.Fatalf("%.300s: got %d, want %d: %.2000s", r.request, r.Code, code, r.Body)
	}
	for _, text := range texts {
		if !strings.Contains(r.Body, text) {
			t.Fatalf("%.300s: the answer lacks %q: %.2000s", r.request, text, r.Body)
		}
	}
	return r
}

// Decode reads the body as JSON.
func (r *Response) Decode(t testing.TB, into any) {
	t.Helper()
	if err := json.Unmarshal([]byte(r.Body), into); err != nil {
		t.Fatalf("%.300s: %v: %.2000s", r.request, err, r.Body)
	}
}

// Object returns the body of a successful answer.
func (r *Response) Object(t testing.TB) (object Object) {
	t.Helper()
	if r.Code >= http.StatusMultipleChoices {
		t.Fatalf("%.300s: got %d, want success: %.2000s", r.request, r.Code, r.Body)
	}
	r.Decode(t, &object)
	return object
}

// Status returns the body of a refusal.
func (r *Response) Status(t testing.TB) (status metav1.Status) {
	t.Helper()
	r.Decode(t, &status)
	if status.Kind != "Status" || int(status.Code) != r.Code {
		t.Fatalf("%.300s: the body is no Status with code %d: %.2000s", r.request, r.Code, r.Body)
	}
	return status
}
