package sieve

import (
	"cmp"
	"math"
	"mime"
	"net/http"
	"net/url"
	"strings"

	"github.com/munnerz/goautoneg"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/internalversion"
	"k8s.io/apimachinery/pkg/apis/meta/internalversion/scheme"
	"k8s.io/apimachinery/pkg/apis/meta/internalversion/validation"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/utils/ptr"
)

const (
	kindTable    = "Table"
	kindMetadata = "PartialObjectMetadata"
)

// query is what the client asked for.
type query struct {
	internalversion.ListOptions

	selection               url.Values // goes into every request to the cluster
	acceptList, acceptWatch string
	bareRows                bool // table rows go out without their objects
}

func parseQuery(r *http.Request, watch bool) (*query, error) {
	values := r.URL.Query()
	q := &query{selection: url.Values{}}
	if err := scheme.ParameterCodec.DecodeParameters(values, metav1.SchemeGroupVersion, &q.ListOptions); err != nil {
		return nil, apierrors.NewBadRequest(err.Error())
	}
	q.Watch = watch
	if problems := validation.ValidateListOptions(&q.ListOptions, true); len(problems) > 0 {
		return nil, apierrors.NewInvalid(schema.GroupKind{Group: metav1.GroupName, Kind: "ListOptions"}, "", problems)
	}
	if q.Continue != "" && q.namesVersion() {
		return nil, apierrors.NewBadRequest("a continue token cannot be combined with a resourceVersion")
	}

	for _, name := range []string{"labelSelector", "fieldSelector", "includeObject"} {
		if value := values.Get(name); value != "" {
			q.selection.Set(name, value)
		}
	}
	if values.Get("includeObject") == string(metav1.IncludeNone) {
		// Only its object says which namespace a row is in.
		q.selection.Set("includeObject", string(metav1.IncludeMetadata))
		q.bareRows = true
	}

	accept := cmp.Or(strings.Join(r.Header.Values("Accept"), ","), "*/*")
	q.acceptList, q.acceptWatch = acceptJSON(accept, kindMetadata+"List"), acceptJSON(accept, kindMetadata)
	if q.acceptList == "" {
		return nil, failure(http.StatusNotAcceptable, metav1.StatusReasonNotAcceptable,
			"only objects, their metadata and tables can be read across namespaces")
	}
	return q, nil
}

// acceptJSON asks for the same shapes as an Accept header does, but in JSON.
// Lists and watches have different names for the shape that is only metadata.
func acceptJSON(accept, metadataKind string) string {
	var clauses []string
	for _, clause := range goautoneg.ParseAccept(accept) {
		shape := clause.Params["as"]
		switch shape {
		case "":
			clauses = append(clauses, runtime.ContentTypeJSON)
			continue
		case kindMetadata, kindMetadata + "List":
			shape = metadataKind
		case kindTable:
		default:
			continue
		}
		if version := clause.Params["v"]; clause.Params["g"] == metav1.GroupName && (version == "v1" || version == "v1beta1") {
			clauses = append(clauses, mime.FormatMediaType(runtime.ContentTypeJSON,
				map[string]string{"as": shape, "g": metav1.GroupName, "v": version}))
		}
	}
	return strings.Join(clauses, ",")
}

func (q *query) timeoutSeconds() int64 {
	return min(ptr.Deref(q.TimeoutSeconds, 0), math.MaxInt32)
}

func (q *query) namesVersion() bool {
	return q.ResourceVersion != "" && q.ResourceVersion != "0"
}

// exactVersion is empty if the latest version will do for a list. Kubernetes
// takes a version with a limit and no rule for matching as exact.
func (q *query) exactVersion() string {
	exact := q.ResourceVersionMatch == metav1.ResourceVersionMatchExact || q.ResourceVersionMatch == "" && q.Limit > 0
	if exact && q.namesVersion() {
		return q.ResourceVersion
	}
	return ""
}

// pageLimit is 0 for none. Like Kubernetes' cache, version "0" ignores the limit.
func (q *query) pageLimit() int64 {
	if q.ResourceVersion == "0" && q.Continue == "" {
		return 0
	}
	return max(q.Limit, 0)
}

func (q *query) wantsInitialEvents() bool {
	return ptr.Deref(q.SendInitialEvents, !q.namesVersion())
}
