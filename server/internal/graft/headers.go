package graft

import (
	"mime"
	"strings"

	"github.com/munnerz/goautoneg"
	"k8s.io/apimachinery/pkg/runtime"
)

// gnostic begins the media types of OpenAPI in protobuf.
const gnostic = "application/com.github.proto-openapi.spec.v2"

// mergeable turns Accept headers into one that asks for the same documents in
// forms that can be merged. Clients decode by the Content-Type that they get.
func mergeable(accept []string) string {
	var clauses []string
	for _, clause := range goautoneg.ParseAccept(strings.Join(accept, ",")) {
		switch mediaType := clause.Type + "/" + clause.SubType; {
		case clause.Q <= 0:
		case strings.HasPrefix(mediaType, gnostic):
			clauses = append(clauses, mediaType)
		default:
			clauses = append(clauses, mime.FormatMediaType(runtime.ContentTypeJSON, clause.Params))
		}
	}
	if len(clauses) == 0 {
		return runtime.ContentTypeJSON
	}
	return strings.Join(clauses, ",")
}

// mergedTag keeps the cluster's ETag within its own, so that the cluster can
// still say that nothing has changed, and need not send megabytes to show it.
func (d *document) mergedTag(clusterTag string) string {
	return strings.TrimSuffix(clusterTag, `"`) + d.tagSuffix()
}

// clusterTag undoes mergedTag for the first tag that has the present stamp.
// Aggregated discovery understands no more than one.
func (d *document) clusterTag(ifNoneMatch []string) string {
	for tag := range strings.SplitSeq(strings.Join(ifNoneMatch, ","), ",") {
		if start, ok := strings.CutSuffix(strings.TrimSpace(tag), d.tagSuffix()); ok {
			return start + `"`
		}
	}
	return ""
}

func (d *document) tagSuffix() string { return "+" + d.stamp + `"` }
