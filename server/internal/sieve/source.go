package sieve

import (
	"context"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"
	"strconv"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation"
)

// source reads one resource of a cluster, unfiltered, with the client's selectors.
type source struct {
	upstream http.RoundTripper
	root     *url.URL // of the group and version
	resource string
	byName   bool // the objects are the namespaces themselves
	query    *query
	warnings []string // from the last answer; these are about the API, such as its deprecation
}

func newSource(request Request, q *query) (*source, error) {
	resource := request.Resource
	segments := []string{"apis", resource.Group, resource.Version}
	if resource.Group == "" {
		segments = []string{"api", resource.Version}
	}
	// These came from the client, and must not steer Garret's credentials elsewhere.
	for _, segment := range append([]string{resource.Resource}, segments...) {
		if len(validation.IsDNS1123Subdomain(segment)) > 0 {
			return nil, failure(http.StatusNotFound, metav1.StatusReasonNotFound, "the cluster has no such resource")
		}
	}
	return &source{
		upstream: request.Upstream,
		root:     request.Server.JoinPath(segments...),
		resource: resource.Resource,
		byName:   resource.GroupResource() == schema.GroupResource{Resource: "namespaces"},
		query:    q,
	}, nil
}

// namespaceOf is empty for an object that is in none.
func (s *source) namespaceOf(i item) string {
	if s.byName {
		return i.Metadata.Name
	}
	return i.Metadata.Namespace
}

// span is the part of a resource that one request lists. The zero span is all
// of it, at the latest version.
//
// No span takes whatever version a cache has. That may be from before the sight
// changed, and its client's watch would be refused again and again.
type span struct {
	namespace string
	version   string // exact
	token     string // overrides the version
	limit     int
}

func (s *source) list(ctx context.Context, part span, visit visitor) (*envelope, error) {
	values, path := maps.Clone(s.query.selection), s.resource
	switch {
	case part.namespace == "":
	case s.byName:
		selector := fields.OneTermEqualSelector(metav1.ObjectNameField, part.namespace).String()
		values.Set("fieldSelector", strings.Join(append([]string{selector}, values["fieldSelector"]...), ","))
	default:
		path = "namespaces/" + part.namespace + "/" + path
	}
	if part.token != "" {
		values.Set("continue", part.token)
	} else if part.version != "" {
		values.Set("resourceVersion", part.version)
		values.Set("resourceVersionMatch", string(metav1.ResourceVersionMatchExact))
	}
	if part.limit > 0 {
		values.Set("limit", strconv.Itoa(part.limit))
	}
	return s.read(ctx, path, values, visit)
}

// latestVersion uses no selector, with which the cluster might search everything.
func (s *source) latestVersion(ctx context.Context) (string, error) {
	list, err := s.read(ctx, s.resource, url.Values{"limit": {"1"}}, func(*envelope, item) error { return nil })
	if err != nil {
		return "", err
	}
	return list.Metadata.Version, nil
}

func (s *source) read(ctx context.Context, path string, values url.Values, visit visitor) (*envelope, error) {
	body, err := s.get(ctx, path, values, s.query.acceptList)
	if err != nil {
		return nil, err
	}
	defer body.Close()
	var refused error
	list, err := scan(body, func(e *envelope, i item) error {
		refused = visit(e, i)
		return refused
	})
	if refused != nil {
		return nil, refused
	}
	if err != nil {
		return nil, errUnreadable()
	}
	_, _ = io.CopyN(io.Discard, body, 512) // reaching the end keeps the connection
	return list, nil
}

func (s *source) watch(ctx context.Context, version string) (io.ReadCloser, error) {
	values := maps.Clone(s.query.selection)
	values.Set("watch", "true")
	values.Set("resourceVersion", version)
	values.Set("allowWatchBookmarks", "true")
	if seconds := s.query.timeoutSeconds(); seconds > 0 {
		// The cluster sends a last bookmark shortly before the end.
		values.Set("timeoutSeconds", strconv.FormatInt(seconds, 10))
	}
	return s.get(ctx, s.resource, values, s.query.acceptWatch)
}

func (s *source) get(ctx context.Context, path string, values url.Values, accept string) (io.ReadCloser, error) {
	target := s.root.JoinPath(path)
	target.RawQuery = values.Encode()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, target.String(), nil)
	if err != nil {
		return nil, err
	}
	request.Header.Set("Accept", accept)
	response, err := s.upstream.RoundTrip(request)
	if err != nil {
		return nil, fmt.Errorf("reading %s from the cluster: %w", s.resource, err)
	}
	if response.StatusCode != http.StatusOK {
		defer response.Body.Close()
		body, _ := io.ReadAll(io.LimitReader(response.Body, maxStatusSize)) // the code alone will do
		return nil, refusal(response.StatusCode, body)
	}
	s.warnings = response.Header.Values("Warning")
	return response.Body, nil
}
