package graft

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"net/http"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/sets"
)

// scion is what gets grafted: Garret's groups, and the handler that describes them.
type scion struct {
	handler http.Handler
	groups  sets.Set[string]
}

func newScion(handler http.Handler) (scion, error) {
	s := scion{handler, sets.New[string]()}
	var list metav1.APIGroupList
	_, err := s.read(pathGroups, runtime.ContentTypeJSON, &list)
	for _, group := range list.Groups {
		s.groups.Insert(group.Name)
	}
	return s, err
}

// read decodes one of Garret's own documents, and returns a stamp of it.
func (s scion) read(path, accept string, into any) (string, error) {
	request, err := http.NewRequestWithContext(context.Background(), http.MethodGet, path, nil)
	if err != nil {
		return "", err
	}
	request.Header.Set("Accept", accept)
	answer := recorder{header: http.Header{}, code: http.StatusOK}
	s.handler.ServeHTTP(&answer, request)
	if answer.code != http.StatusOK {
		return "", fmt.Errorf("%s answered %d", path, answer.code)
	}
	sum := sha256.Sum256(answer.Bytes())
	return hex.EncodeToString(sum[:8]), decode(answer.Bytes(), into)
}

// ownsPath says whether a path, with or without its first slash, is in one of Garret's groups.
func (s scion) ownsPath(path string) bool {
	rest, ok := strings.CutPrefix(strings.TrimPrefix(path, "/"), "apis/")
	group, _, _ := strings.Cut(rest, "/")
	return ok && s.groups.Has(group)
}

type recorder struct {
	bytes.Buffer

	header http.Header
	code   int
}

func (r *recorder) Header() http.Header  { return r.header }
func (r *recorder) WriteHeader(code int) { r.code = code }

// members is a JSON object whose values stay as they were written.
type members = map[string]jsontext.Value

// The same input must give the same bytes, which an ETag promises.
var jsonOptions = json.JoinOptions(json.Deterministic(true), jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))

func decode(data []byte, into any) error { return json.Unmarshal(data, into, jsonOptions) }

func encode(value any) ([]byte, error) { return json.Marshal(value, jsonOptions) }
